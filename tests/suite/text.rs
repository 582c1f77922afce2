//! Strings, byte strings, paths and characters.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
#[cfg(not(feature = "send"))]
use std::rc::Rc;
#[cfg(feature = "send")]
use std::sync::Arc as Rc;
use std::sync::Arc;

use bstr::{BStr, BString};
use tolua_runtime::prelude::*;

use crate::support::{run, with};

#[derive(LuaClass, Default)]
struct Texts {
    pub string: String,
    pub boxed: Box<str>,
    pub counted: Rc<str>,
    pub atomic: Arc<str>,
    pub cow: Cow<'static, str>,
    pub fixed: &'static str,
    pub letter: char,
    pub bytes: Vec<u8>,
    pub boxed_bytes: Box<[u8]>,
    pub byte_string: BString,
    pub path: PathBuf,
    pub os: OsString,
    pub maybe: Option<String>,
}

#[lua_methods]
impl Texts {
    pub fn new() -> Self {
        Self { fixed: "fixed", ..Self::default() }
    }

    pub fn trim(text: &str) -> &str {
        text.trim()
    }

    pub fn shout(text: String) -> String {
        text.to_uppercase()
    }

    pub fn same(text: Cow<'_, str>) -> Cow<'_, str> {
        text
    }

    pub fn join(first: impl Into<String>, second: impl AsRef<str>, third: Option<&str>) -> String {
        first.into() + second.as_ref() + third.unwrap_or("-")
    }

    pub fn greet(#[lua(default = "world")] name: &str) -> String {
        format!("hello {name}")
    }

    pub fn upper(letter: char) -> Option<char> {
        letter.to_uppercase().next()
    }

    pub fn tail(bytes: &[u8]) -> &[u8] {
        &bytes[1..]
    }

    pub fn reverse(mut bytes: Vec<u8>) -> Vec<u8> {
        bytes.reverse();
        bytes
    }

    pub fn same_bytes(bytes: &BStr) -> &BStr {
        bytes
    }

    pub fn parent(path: &Path) -> Option<&Path> {
        path.parent()
    }

    pub fn as_png(path: impl AsRef<Path>) -> PathBuf {
        path.as_ref().with_extension("png")
    }
}

#[test]
fn text_is_utf8_and_takes_numbers() {
    run(
        &with::<Texts>(),
        r#"
        eq({Texts.trim(" é\0x "), Texts.shout("é"), Texts.same(""), Texts.trim(12.5)}, {"é\0x", "É", "", "12.5"})
        eq({Texts.join("a", "b"), Texts.join(1, 2, 3), Texts.greet(), Texts.greet("x")},
           {"ab-", "123", "hello world", "hello x"})
        for _, length in ipairs({255, 256, 257, 100000}) do
          eq(Texts.trim(("x"):rep(length)), ("x"):rep(length))
        end
        for _, name in ipairs({"trim", "shout", "same"}) do
          fails(function() Texts[name]("\255") end, name, "not valid UTF-8")
          fails(function() Texts[name](true) end, "argument #1 is 'boolean'; 'string' expected.")
        end
        "#,
    );
}

#[test]
fn every_owned_string_is_a_field() {
    run(
        &with::<Texts>(),
        r#"
        local texts = Texts()
        for field in ("string boxed counted atomic cow bytes boxed_bytes byte_string path os maybe"):gmatch("%S+") do
          texts[field] = "née"
          fails(function() texts[field] = print end, "value is 'function'; 'string' expected.", field)
          eq(texts[field], "née")
        end
        texts.maybe = nil
        eq(texts.maybe, nil)
        fails(function() texts.fixed = "other" end, "'fixed'", "cannot be made from a Lua value")
        eq(texts.fixed, "fixed")
        "#,
    );
}

#[test]
fn a_char_is_one_character() {
    run(
        &with::<Texts>(),
        r#"
        local texts = Texts()
        texts.letter = "€"
        eq({texts.letter, Texts.upper("é"), Texts.upper(7)}, {"€", "É", "7"})
        fails(function() Texts.upper("ab") end, "exactly one character")
        fails(function() texts.letter = "" end, "exactly one character")
        "#,
    );
}

#[test]
fn bytes_take_anything() {
    run(
        &with::<Texts>(),
        r#"
        eq({Texts.tail("a\0\255"), Texts.reverse("\255\0a"), Texts.same_bytes("\254")}, {"\0\255", "a\0\255", "\254"})
        eq({Texts.tail({1, 65}), Texts.reverse({65, 66})}, {"A", "BA"})
        fails(function() Texts.tail({1, 256}) end, "'bytes[2]'", "out of range for u8")
        fails(function() Texts.reverse(false) end, "is 'boolean'; 'string' expected.")
        local texts = Texts()
        texts.bytes, texts.byte_string = "\0\255", "\255\0"
        eq({texts.bytes, texts.byte_string}, {"\0\255", "\255\0"})
        "#,
    );
}

#[test]
fn paths_are_strings() {
    let lua = with::<Texts>();
    run(
        &lua,
        r#"
        eq({Texts.parent("a/b.txt"), Texts.as_png("b.txt"), (Texts.parent(""))}, {"a", "b.png"})
        fails(function() Texts.parent({}) end, "is 'table'; 'string' expected.")
        "#,
    );
    if cfg!(unix) {
        run(&lua, r#"eq(Texts.parent("\255/b"), "\255")"#);
    }
}
