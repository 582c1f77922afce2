//! What there is to compare. A new suite is one more entry in [`SUITES`].

use std::path::{Path, PathBuf};

use tolua_runtime::mlua::Lua;

use crate::{Result, api, mlua_peer};

pub struct Suite {
    pub name: &'static str,
    /// A file in `benches/workloads`.
    workloads: &'static str,
    pub install_ours: fn(&Lua) -> Result<()>,
    pub install_mlua: fn(&Lua) -> Result<()>,
    /// Whether the workloads need no more than the C++ fixture has.
    pub runs_on_original: bool,
}

pub static SUITES: &[Suite] = &[Suite {
    name: "core",
    workloads: "workloads.lua",
    install_ours: |lua| Ok(api::bindings().install(lua)?),
    install_mlua: |lua| Ok(mlua_peer::install(lua)?),
    runs_on_original: true,
}];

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

fn workloads_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads")
}
