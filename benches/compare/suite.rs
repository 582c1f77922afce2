//! What there is to compare. A new suite is one more entry in [`SUITES`].

use std::path::{Path, PathBuf};

use tolua_runtime::mlua::{self, Lua};

use crate::{Result, api, compiled, frames, mlua_peer, scripted, types, wide};

pub struct Suite {
    pub name: &'static str,
    /// A file in `benches/workloads`.
    workloads: &'static str,
    pub method: Method,
    pub install_ours: fn(&Lua) -> mlua::Result<()>,
    pub install_mlua: fn(&Lua) -> mlua::Result<()>,
    /// Whether the workloads need no more than the C++ fixture has.
    pub runs_on_original: bool,
}

pub enum Method {
    /// The script times each workload. `floor` is a script that times a call with no binding.
    Timed { floor: Option<&'static str> },
    /// The script weighs one case, each in a process of its own.
    Weighed { cases: &'static [&'static str] },
    /// The script times frames among a number of objects, each in a process of its own.
    Framed { cases: &'static [&'static str] },
}

const ON_FIXTURE: Suite = Suite {
    name: "core",
    workloads: "workloads.lua",
    method: Method::Timed { floor: Some("floor.lua") },
    install_ours: |lua| api::bindings().install(lua),
    install_mlua: mlua_peer::install,
    runs_on_original: true,
};

pub static SUITES: &[Suite] = &[
    ON_FIXTURE,
    Suite {
        name: "types",
        workloads: "types.lua",
        method: Method::Timed { floor: None },
        install_ours: |lua| types::ours::bindings().install(lua),
        install_mlua: types::mlua_peer::install,
        runs_on_original: false,
    },
    Suite {
        name: "scripted",
        workloads: "scripted.lua",
        method: Method::Timed { floor: None },
        install_ours: |lua| scripted::ours::bindings().install(lua),
        install_mlua: scripted::mlua_peer::install,
        runs_on_original: false,
    },
    Suite { name: "breadth", workloads: "breadth.lua", method: Method::Timed { floor: None }, ..ON_FIXTURE },
    Suite {
        name: "wide",
        workloads: "wide.lua",
        method: Method::Timed { floor: None },
        install_ours: |lua| wide::bindings().install(lua),
        install_mlua: wide::install_mlua,
        runs_on_original: false,
    },
    Suite {
        name: "compiled",
        workloads: "compiled.lua",
        method: Method::Timed { floor: None },
        install_ours: |lua| tolua_runtime::Bindings::new().class::<compiled::Body>().install(lua),
        install_mlua: compiled::install_mlua,
        runs_on_original: false,
    },
    Suite {
        name: "frames",
        workloads: "frames.lua",
        method: Method::Framed { cases: &["100000", "1000000"] },
        install_ours: |lua| tolua_runtime::Bindings::new().class::<frames::Tree>().install(lua),
        install_mlua: frames::install_mlua,
        runs_on_original: false,
    },
    Suite {
        name: "memory",
        workloads: "memory.lua",
        method: Method::Weighed { cases: &["value", "small_object", "node", "node_with_peer"] },
        ..ON_FIXTURE
    },
];

impl Suite {
    pub fn named(name: &str) -> Result<&'static Self> {
        SUITES.iter().find(|suite| suite.name == name).ok_or_else(|| {
            let names: Vec<_> = SUITES.iter().map(|suite| suite.name).collect();
            format!("no suite is named '{name}'; choose from: {}", names.join(", ")).into()
        })
    }

    pub fn script(&self) -> PathBuf {
        workloads_folder().join(self.workloads)
    }
}

/// The `package.path` entry that lets a script `require("timing")`.
pub fn module_pattern() -> String {
    workloads_folder().join("?.lua").display().to_string()
}

pub fn workloads_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads")
}
