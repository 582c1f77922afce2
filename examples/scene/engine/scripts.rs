//! Reads a game's files, the same way on every VM.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mlua::Function;
use tiny_skia::Pixmap;
use tolua_runtime::prelude::*;

/// The images beside the game's first file.
pub struct Assets {
    folder: PathBuf,
    images: HashMap<String, Option<Arc<Pixmap>>>,
}

impl Assets {
    pub fn image(&mut self, file: &str) -> Option<Arc<Pixmap>> {
        let load = || {
            let image = Pixmap::load_png(self.folder.join(file));
            image.inspect_err(|error| eprintln!("warning: cannot read {file}: {error}")).ok().map(Arc::new)
        };
        self.images.entry(file.to_owned()).or_insert_with(load).clone()
    }
}

pub fn run(lua: &Lua, path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("")).to_owned();
    lua.set_app_data(Assets { folder: folder.clone(), images: HashMap::new() });
    let find_module = lua.create_function(move |lua, name: String| {
        let stem = name.replace('.', "/");
        let mut files = [format!("{stem}.lua"), format!("{stem}/init.lua")].into_iter().map(|file| folder.join(file));
        // A syntax error is raised from Lua, so that `pcall(require, ...)` gives a string.
        Ok(match files.find(|file| file.is_file()).map(|file| compile(lua, &file)) {
            Some(Ok(chunk)) => (Some(chunk), None),
            Some(Err(error)) => (None, Some(error.to_string())),
            None => (None, None),
        })
    })?;
    lua.load(include_str!("prelude.lua")).set_name("=prelude.lua").call::<()>(find_module)?;
    // As a callback, it reports errors as the game's handlers do.
    lua.convert::<Callback>(compile(lua, path)?)?.call(())
}

fn compile(lua: &Lua, path: &Path) -> Result<Function> {
    let bytes = std::fs::read(path)
        .map_err(|error| mlua::Error::runtime(format!("cannot read {}: {error}", path.display())))?;
    // Only some VMs skip a byte-order mark or a `#!` line in a string. All of them accept CRLF.
    let source = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let comment: &[u8] = if source.starts_with(b"#") { b"-- " } else { b"" };
    lua.load([comment, source].concat()).set_name(format!("@{}", path.display())).into_function()
}
