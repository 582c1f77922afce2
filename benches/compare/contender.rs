//! Who is timed, and how each one is started.

use std::error::Error;
use std::ffi::c_int;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tolua_runtime::mlua::{self, Function, Lua, Table};

use crate::measurements::Measurements;
use crate::suite::{Method, Suite, module_pattern};
use crate::task::{Jit, Settings};
use crate::{Result, callgrind};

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
    pub fn exec(self, suite: &Suite, script: &Path, jit: Jit) -> Result<()> {
        let source = fs::read(script).map_err(|error| format!("cannot read {}: {error}", script.display()))?;
        let lua = Lua::new();
        let package: Table = lua.globals().get("package")?;
        package.set("path", format!("{};{}", module_pattern(), package.get::<String>("path")?))?;
        lua.globals().set("emptyCFunction", empty_c_function(&lua)?)?;
        // Before installing, since a binding may choose its path by it.
        if jit == Jit::Off {
            lua.load("if jit then jit.off() end").exec()?;
        }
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

    pub fn measure(&self, suite: &Suite, settings: Settings) -> Result<Measurements> {
        let (Method::Weighed { cases } | Method::Framed { cases }) = suite.method else {
            return self.time(suite, &suite.script(), settings);
        };
        let run = |case| output_of(self.command(suite, &suite.script(), settings.jit)?.env("ONLY", case));
        let output = cases.iter().map(run).collect::<Result<String>>();
        output.and_then(|output| Measurements::parse(&output)).map_err(|error| self.failure(suite, &error))
    }

    pub fn time(&self, suite: &Suite, script: &Path, settings: Settings) -> Result<Measurements> {
        let mut command = self.command(suite, script, settings.jit)?;
        let measured = if settings.counts_instructions {
            callgrind::count(&command, &format!("{}-{}", suite.name, self.name()))
        } else {
            output_of(&mut command).and_then(|output| Measurements::parse(&output))
        };
        measured.map_err(|error| self.failure(suite, &error))
    }

    /// A child process, so that no run inherits another's heap.
    fn command(&self, suite: &Suite, script: &Path, jit: Jit) -> Result<Command> {
        let mut command;
        match self {
            Self::Linked(binding) => {
                command = Command::new(env::current_exe()?);
                command.args([suite.name, "--jit", jit.name(), "--exec", binding.name()]);
            }
            Self::Original { program } => {
                command = Command::new(program);
                command.env("LUA_PATH", module_pattern()).env("JIT", jit.name());
            }
        }
        command.arg(script);
        Ok(command)
    }

    fn failure(&self, suite: &Suite, error: &dyn Display) -> Box<dyn Error> {
        format!("{} failed on the suite '{}': {error}", self.name(), suite.name).into()
    }
}

#[expect(unsafe_code, reason = "mlua has no safe way to a bare C function")]
fn empty_c_function(lua: &Lua) -> mlua::Result<Function> {
    extern "C-unwind" fn empty(_: *mut mlua::lua_State) -> c_int {
        0
    }
    // SAFETY: the function touches nothing.
    unsafe { lua.create_c_function(empty) }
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

pub fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.output().map_err(|error| format!("cannot start {}: {error}", command.get_program().display()))?;
    if !output.status.success() {
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim_end()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
