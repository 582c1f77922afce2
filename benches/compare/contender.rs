//! Who is timed, and how each one is started.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tolua_runtime::mlua::{Lua, Table};

use crate::Result;
use crate::suite::{Suite, module_pattern};
use crate::timings::Timings;

/// The real tolua++ predates Lua 5.2.
const ORIGINAL_PROGRAM: Option<&str> = if cfg!(feature = "luajit") {
    Some("original-luajit")
} else if cfg!(feature = "lua51") {
    Some("original-lua51")
} else {
    None
};

/// A binding that is linked into this program.
#[derive(Clone, Copy)]
pub enum Binding {
    Ours,
    Mlua,
}

impl Binding {
    pub fn named(name: &str) -> Result<Self> {
        let found = [Self::Ours, Self::Mlua].into_iter().find(|binding| binding.name() == name);
        found.ok_or_else(|| format!("no binding is named '{name}'; choose from: ours, mlua").into())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ours => "ours",
            Self::Mlua => "mlua",
        }
    }

    /// Runs `script` in this process, against the suite's classes.
    pub fn exec(self, suite: &Suite, script: &Path) -> Result<()> {
        let source = fs::read(script).map_err(|error| format!("cannot read {}: {error}", script.display()))?;
        let lua = Lua::new();
        let package: Table = lua.globals().get("package")?;
        package.set("path", format!("{};{}", module_pattern(), package.get::<String>("path")?))?;
        match self {
            Self::Ours => (suite.install_ours)(&lua)?,
            Self::Mlua => (suite.install_mlua)(&lua)?,
        }
        Ok(lua.load(source).set_name(format!("@{}", script.display())).exec()?)
    }
}

pub enum Contender {
    Linked(Binding),
    Original { program: PathBuf },
}

impl Contender {
    /// All that can run `suite` on this VM, ours first.
    pub fn all_for(suite: &Suite) -> Result<Vec<Self>> {
        let mut contenders = vec![Self::Linked(Binding::Ours), Self::Linked(Binding::Mlua)];
        if let Some(program) = ORIGINAL_PROGRAM.filter(|_| suite.runs_on_original) {
            contenders.push(Self::Original { program: build_original()?.join(program) });
        }
        Ok(contenders)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Linked(binding) => binding.name(),
            Self::Original { .. } => "tolua++",
        }
    }

    /// Runs the suite in a child process, so that no run inherits another's heap.
    pub fn measure(&self, suite: &Suite) -> Result<Timings> {
        let mut command = match self {
            Self::Linked(binding) => {
                let mut command = Command::new(env::current_exe()?);
                command.args([suite.name, "--exec", binding.name()]);
                command
            }
            Self::Original { program } => {
                let mut command = Command::new(program);
                command.env("LUA_PATH", module_pattern());
                command
            }
        };
        output_of(command.arg(suite.script()))
            .and_then(|output| Timings::parse(&output))
            .map_err(|error| format!("{} failed on the suite '{}': {error}", self.name(), suite.name).into())
    }
}

/// Builds the C++ fixture and returns the folder that holds its programs.
fn build_original() -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare-original");
    let build = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixture/original/build");
    output_of(Command::new(build).arg(&folder)).map_err(|error| {
        format!(
            "cannot build the real tolua++ fixture, which needs g++ and Debian's libtolua++5.1-dev, \
             liblua5.1-0-dev and libluajit-5.1-dev: {error}"
        )
    })?;
    Ok(folder)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.output().map_err(|error| format!("cannot start {}: {error}", command.get_program().display()))?;
    if !output.status.success() {
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim_end()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
