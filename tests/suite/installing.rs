//! Installing twice, into an environment, and with names that clash.

use bstr::BString;
use tolua_runtime::mlua::Table;
use tolua_runtime::prelude::*;

use crate::shapes::{Point, Token};
use crate::support::{eval, expecting, run, with};

#[derive(LuaClass)]
struct Coin(#[lua(base)] Token);

#[lua_module]
mod game {
    use std::sync::atomic::AtomicI32;

    use tolua_runtime::prelude::*;

    pub static LIVES: AtomicI32 = AtomicI32::new(3);

    pub fn start() -> &'static str {
        "native"
    }

    #[derive(LuaClass)]
    pub enum Mode {
        Easy,
    }

    #[derive(LuaClass)]
    pub struct Level;
}

#[lua_module(name = "game")]
mod rival_function {
    pub fn start() {}
}

#[lua_module(name = "game")]
mod rival_of_a_class {
    #[lua(name = "Level")]
    pub const LEVEL: i32 = 1;
}

#[derive(LuaClass)]
#[lua(module = "game")]
enum RivalConstant {
    Easy = 5,
}

#[derive(LuaClass)]
#[lua(name = "game")]
struct RivalOfAModule;

#[derive(LuaClass)]
#[lua(module = "game", name = "Level", type_name = "Other")]
struct RivalName;

#[derive(LuaClass)]
#[lua(type_name = "game.Level")]
struct RivalTypeName;

#[derive(LuaClass)]
#[lua(module = "print")]
struct InsideAFunction;

#[derive(LuaClass)]
struct Twice;

#[lua_methods]
impl Twice {
    pub fn size(&self) {}
}

#[lua_methods]
impl Twice {
    #[lua(name = "size")]
    pub const SIZE: i32 = 1;
}

bitflags::bitflags! {
    #[derive(LuaClass)]
    #[lua(flags)]
    struct TooWide: u64 {
        const EVERYTHING = u64::MAX;
    }
}

/// Installs, expects an error with these texts, and checks that no table that scripts can reach has changed.
#[track_caller]
fn refuses(lua: &Lua, bindings: Bindings, texts: &[&str]) {
    const SNAPSHOT: &str = r"
        local lines, seen = {}, {}
        local function visit(path, value)
          lines[#lines + 1] = path .. '=' .. (type(value) == 'table' and 'table' or tostring(value))
          if type(value) ~= 'table' or seen[value] then return end
          seen[value] = true
          for key, item in next, value do visit(tostring(value) .. tostring(key), item) end
          visit(tostring(value) .. ' metatable', getmetatable(value))
        end
        visit('', _G)
        table.sort(lines)
        return lines
    ";
    let before: Vec<BString> = eval(lua, SNAPSHOT);
    let refusal = bindings.install(lua).unwrap_err().to_string();
    assert!(texts.iter().all(|text| refusal.contains(text)), "{refusal}");
    assert_eq!(eval::<Vec<BString>>(lua, SNAPSHOT), before);
}

#[test]
fn a_clash_is_an_err_that_changes_nothing() {
    type Add = fn(Bindings) -> Bindings;
    let rivals: [(Add, [&str; 2]); 6] = [
        (Bindings::module::<rival_function::LuaModule>, ["rival_function", "'game.start'"]),
        (Bindings::module::<rival_of_a_class::LuaModule>, ["rival_of_a_class", "'game.Level'"]),
        (Bindings::class::<RivalConstant>, ["RivalConstant", "'game.Easy'"]),
        (Bindings::class::<RivalOfAModule>, ["RivalOfAModule", "'game'"]),
        (Bindings::class::<RivalName>, ["RivalName", "'game.Level'"]),
        (Bindings::class::<RivalTypeName>, ["RivalTypeName", "type name 'game.Level'"]),
    ];
    for (add_rival, texts) in rivals {
        let (lua, game) = (new_lua(), Bindings::new().module::<game::LuaModule>());
        refuses(&lua, add_rival(game.clone()), &texts);
        game.install(&lua).unwrap();
        refuses(&lua, add_rival(Bindings::new().class::<Point>()), &texts);
    }
}

#[test]
fn other_refusals_change_nothing_either() {
    let (lua, point) = (new_lua(), Bindings::new().class::<Point>());
    refuses(&lua, point.clone().class::<InsideAFunction>(), &["needs 'print' to be a table"]);
    refuses(&lua, point.clone().class::<Twice>(), &["two members named 'size'"]);
    refuses(&lua, point.class::<TooWide>(), &["TooWide", "EVERYTHING", "no exact representation"]);
}

#[test]
fn a_second_install_leaves_scripts_changes_alone() {
    let bindings = Bindings::new().class::<Token>().module::<game::LuaModule>();
    let lua = expecting(&bindings);
    run(&lua, "token, Token.new, game.start, game.Easy, game.Level, tolua.cast = Token(1), 1, 2, 3, 4, 5");
    bindings.install(&lua).unwrap();
    run(
        &lua,
        r"
        eq({Token.new, game.start, game.Easy, game.Level, tolua.cast}, {1, 2, 3, 4, 5})
        eq({token.id, game.lives, rawequal(getmetatable(token), Token)}, {1, 3, true})
        Token, game, tolua = nil
        ",
    );
    bindings.install(&lua).unwrap();
    run(
        &lua,
        "eq({Token(2).id, game.start(), game.lives, tolua.type(game.Level)}, {2, 'native', 3, 'class game.Level'})",
    );
}

#[test]
fn a_later_install_can_add_a_subclass() {
    let lua = with::<Token>();
    run(&lua, "function Token:twice() return self.id * 2 end");
    Bindings::new().class::<Coin>().install(&lua).unwrap();
    lua.globals().set("coin", Coin(Token::new(4))).unwrap();
    run(&lua, "eq(coin:twice(), 8)");
}

#[test]
fn environments_have_their_own_names_and_share_the_classes() {
    let (lua, bindings) = (new_lua(), Bindings::new().class::<Token>().module::<game::LuaModule>());
    let [first, second]: [Table; 2] = [(); 2].map(|()| eval(&lua, "return setmetatable({}, {__index = _G})"));
    bindings.install_into(&lua, &first).unwrap();
    bindings.install_into(&lua, &second).unwrap();
    lua.load("game.start = nil function Token:twice() return self.id * 2 end").set_environment(first).exec().unwrap();
    let script = lua.load("return game.start(), game.lives, Token(2):twice(), tolua.type(Token(1))");
    let results: (String, i32, i32, String) = script.set_environment(second).eval().unwrap();
    assert_eq!(results, ("native".to_owned(), 3, 4, "Token".to_owned()));
    run(&lua, "assert(Token == nil and game == nil and tolua == nil and getmetatable(_G) == nil)");
}

#[test]
fn earlier_tolua_functions_serve_what_is_not_ours() {
    let lua = crate::support::standard_lua().unwrap();
    let earlier = "tolua = {type = function() return 'theirs' end, cast = function(_, name) return name end}";
    lua.load(earlier).exec().unwrap();
    Bindings::new().class::<Token>().install(&lua).unwrap();
    let script = r"
        local token = Token(1)
        assert(tolua.cast(token, 'Token') == token and not tolua.cast(token, 'Other') and not tolua.cast({}, 'Token'))
        assert(tolua.iskindof(token, 'Token') and not tolua.iskindof(io.stdout, 'Token') and not tolua.isnull(token))
        return table.concat({tolua.type(token), tolua.type(Token), tolua.type(io.stdout), tolua.cast({}, 'Other')}, ',')
    ";
    assert_eq!(eval::<String>(&lua, script), "Token,class Token,theirs,Other");
}

/// That is half of what the main thread has on Windows.
#[test]
fn installing_fits_a_small_stack() {
    let install = || run(&crate::support::expecting(&crate::fixture::bindings()), "eq(Button().depth, 9)");
    std::thread::Builder::new().stack_size(512 << 10).spawn(install).unwrap().join().unwrap();
}
