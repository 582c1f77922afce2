//! mlua's values in our signatures, and our objects in mlua's.

use std::collections::{BTreeMap, HashMap};

use tolua_runtime::mlua::{
    AnyUserData, FromLua, Function, IntoLua, LuaString, MultiValue, Table, Thread, UserData, UserDataFields,
    UserDataRef, Value,
};
use tolua_runtime::prelude::*;

use crate::shapes::{Point, Token};
use crate::support::{eval, run, with};

/// Crosses as a string such as `50%`, by its own conversions.
#[derive(Clone, Default)]
struct Percent(u8);

impl FromLua for Percent {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let text = String::from_lua(value, lua)?;
        assert_ne!(text, "panic", "a conversion may panic");
        let number = text.strip_suffix('%').and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| mlua::Error::runtime("not a percentage"))
    }
}

impl IntoLua for Percent {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        format!("{}%", self.0).into_lua(lua)
    }
}

/// A class that has not been moved over yet.
struct Legacy(i32);

impl UserData for Legacy {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("number", |_, this| Ok(this.0));
    }
}

#[derive(LuaClass)]
#[lua(table)]
struct Job {
    next: Option<Box<Job>>,
    run: Function,
}

#[derive(LuaClass, Default)]
struct Host {
    pub opacity: Percent,
    pub stops: Vec<Percent>,
    pub handler: Option<Function>,
    pub tables: Vec<Table>,
    pub anything: Value,
}

#[lua_methods]
impl Host {
    pub fn new(_lua: &Lua) -> Self {
        Self::default()
    }

    pub fn mix(first: Percent, second: &Percent, third: Option<Percent>) -> Result<Percent, &'static str> {
        (first.0 + second.0).checked_add(third.map_or(0, |it| it.0)).map(Percent).ok_or("too bright")
    }

    pub fn gather(first: Option<&Percent>, some: &[Percent], rest: Variadic<Percent>) -> (usize, Vec<Percent>) {
        (rest.len(), first.into_iter().chain(some).chain(rest.iter()).cloned().collect())
    }

    pub fn opacity_ref(&self) -> &Percent {
        &self.opacity
    }

    pub fn first_stop(&self) -> Option<&Percent> {
        self.stops.first()
    }

    pub fn stop(&self, place: usize) -> Result<&Percent, &'static str> {
        self.stops.get(place).ok_or("no such stop")
    }

    pub fn stop_after(&self, place: usize) -> Result<Option<&Percent>, &'static str> {
        self.stop(place).map(|_| self.stops.get(place + 1))
    }

    pub fn each_stop(&self) -> impl Iterator<Item = &Percent> {
        self.stops.iter()
    }

    pub fn store(table: Table, key: LuaString, value: Value) -> Result<Table> {
        table.set(key, value).map(|()| table)
    }

    pub fn apply(function: &Function, arguments: MultiValue) -> Result<MultiValue> {
        function.call(arguments)
    }

    pub fn legacy(number: i32) -> Legacy {
        Legacy(number)
    }

    pub fn add_legacy(first: UserDataRef<Legacy>, second: AnyUserData) -> Result<i32> {
        Ok(first.0 + second.borrow::<Legacy>()?.0)
    }

    pub fn thread(&mut self, before: i32, lua: &Lua, after: String) -> (Thread, i32, String) {
        (lua.current_thread(), before, after)
    }

    #[lua(get)]
    fn running(&self, lua: &Lua) -> Thread {
        lua.current_thread()
    }

    pub fn touch(&mut self, _lua: &Lua, list: &mut Vec<i32>) -> &mut Self {
        list.push(1);
        self
    }

    pub fn run_job(job: Job) -> Result<bool> {
        job.run.call(job.next.is_some())
    }
}

#[test]
fn a_type_with_mluas_traits_needs_no_annotation() {
    run(
        &with::<Host>(),
        r#"
        eq({Host.mix("1%", "2%"), Host.mix("1%", "2%", "3%")}, {"3%", "6%"})
        fails(function() Host.mix("1%", "2") end, "argument #2 is 'string'; 'Percent' expected.", "not a percentage")
        fails(function() Host.mix("1%") end, "argument #2 is '[no object]'; 'Percent' expected.")
        fails(function() Host.mix("100%", "100%", "100%") end, "too bright")
        fails(function() Host.mix("panic", "1%") end, "Rust panicked")
        local host = Host()
        host.opacity, host.stops = "50%", {"1%", "2%"}
        fails(function() host.opacity = "half" end, "'opacity'", "not a percentage")
        eq({host.opacity, host.stops[2]}, {"50%", "2%"})
        "#,
    );
}

#[test]
fn such_a_type_can_be_borrowed_and_variadic() {
    run(
        &with::<Host>(),
        r#"
        eq({{Host.gather(nil, {})}, {Host.gather("1%", {"2%"}, "3%", "4%")}}, {{0, {}}, {2, {"1%", "2%", "3%", "4%"}}})
        fails(function() Host.gather(nil, {"1%", "2"}) end, "'some[2]'", "not a percentage")
        fails(function() Host.gather(nil, {}, "1%", "2") end, "argument #4", "not a percentage")
        local host = Host()
        eq({host:opacity_ref(), host:first_stop()}, {"0%"})
        host.stops = {"1%", "2%"}
        eq({host:first_stop(), steps(host:each_stop())}, {"1%", {{"1%"}, {"2%"}}})
        "#,
    );
}

#[test]
fn a_borrow_of_such_a_type_can_be_in_a_result() {
    run(
        &with::<Host>(),
        r#"
        local host = Host()
        host.stops = {"1%", "2%"}
        eq({host:stop(1), host:stop_after(0), host:stop_after(1)}, {"2%", "2%"})
        fails(function() host:stop(2) end, "'stop'", "no such stop")
        fails(function() host:stop_after(2) end, "'stop_after'", "no such stop")
        "#,
    );
}

/// Gives its number beside a `Percent`, in each shape of result.
#[derive(LuaClass)]
struct Tally {
    number: u64,
    shares: BTreeMap<u64, Percent>,
}

#[lua_methods]
impl Tally {
    pub fn new(number: u64) -> Self {
        Self { number, shares: [(number, Percent(5))].into() }
    }

    pub fn pair(&self) -> (u64, Percent) {
        (self.number, Percent(5))
    }

    pub fn nested(&self) -> Result<(Percent, (Vec<u64>, Percent)), &'static str> {
        let share = self.shares.get(&self.number).ok_or("no share")?;
        Ok((share.clone(), (vec![self.number], Percent(6))))
    }

    pub fn open_ended(&self) -> (u64, Percent, Variadic<u64>) {
        (1, Percent(5), [2, self.number].into_iter().collect())
    }

    pub fn borrowed(&self) -> &BTreeMap<u64, Percent> {
        &self.shares
    }

    pub fn listed(&self) -> Vec<Option<HashMap<u64, Percent>>> {
        vec![Some(self.shares.clone().into_iter().collect()), None]
    }

    pub fn each(&self) -> impl Iterator<Item = (&u64, &Percent)> {
        self.shares.iter()
    }
}

#[test]
fn an_integer_beside_such_a_type_is_exact_or_raises() {
    run(
        &with::<Tally>(),
        r#"
        local function gives(tally, n)
          eq({{tally:pair()}, {tally:nested()}}, {{n, "5%"}, {"5%", {{n}, "6%"}}})
          eq({{tally:open_ended()}, steps(tally:each())}, {{1, "5%", 2, n}, {{n, "5%"}}})
          eq({tally:borrowed(), tally:listed()}, {{[n] = "5%"}, {{[n] = "5%"}, n = 2}})
        end
        local function raises(text)
          for _, method in ipairs({"pair", "nested", "open_ended", "borrowed", "listed", "each"}) do
            fails(function() Tally[method](Tally(text)) end, method, text .. " has no exact representation")
          end
        end
        gives(Tally(7), 7)
        raises("18446744073709551615")
        if SINCE_LUA_53 then gives(Tally("9007199254740993"), 9007199254740993) else raises("9007199254740993") end
        "#,
    );
}

#[test]
fn a_list_of_such_a_type_is_a_view() {
    run(
        &with::<Host>(),
        r#"
        local host = Host()
        host.stops[1] = "1%"
        host.stops[2] = "2%"
        host.stops[1] = "3%"
        fails(function() host.stops[1] = "x" end, "not a percentage")
        eq(plain(host.stops), {"3%", "2%"})
        "#,
    );
}

#[test]
fn mluas_values_cross_as_themselves() {
    run(
        &with::<Host>(),
        r#"
        local host, target, token = Host(), {}, Host()
        assert(rawequal(Host.store(target, "key", token), target))
        eq(target, {key = token})
        eq({Host.apply(function(...) return count(...), ... end, 1, nil, token)}, {3, 1, nil, token})
        fails(function() Host.store(1, "key") end, "argument #1 is 'number'; 'table' expected.")
        fails(function() Host.apply({}) end, "argument #1 is 'table'; 'function' expected.")

        host.handler, host.tables[1], host.anything = print, target, token
        host.tables[1].other = 2
        gc()
        eq({host.handler, target.other, host.anything}, {print, 2, token})
        fails(function() host.handler = 1 end, "value is 'number'; 'function' expected.")
        "#,
    );
}

#[test]
fn mluas_userdata_stands_beside_ours() {
    run(
        &with::<Host>(),
        r#"
        local legacy = Host.legacy(2)
        eq({legacy.number, Host.add_legacy(legacy, legacy), tolua.type(legacy)}, {2, 4, "userdata"})
        fails(function() Host.add_legacy(Host(), legacy) end, "argument #1 is 'Host'")
        fails(function() Host.add_legacy(legacy, Host()) end, "'add_legacy'")
        fails(function() Host.opacity_ref(legacy) end, "is 'userdata'; 'const Host' expected.")
        "#,
    );
}

#[test]
fn the_state_knows_the_running_coroutine() {
    run(
        &with::<Host>(),
        r#"
        local function check()
          local host, me, list = Host(), coroutine.running(), {}
          eq({host.running, host:thread(1, "a")}, {me, me, 1, "a"})
          eq({host:touch(list), list}, {host, {1}})
          eq(Host.apply(coroutine.running), me)
          eq(Host.run_job({run = function() return coroutine.running() == me end}), true)
          host.handler, host.opacity = print, "5%"
          eq({host.handler, host.opacity, Host.legacy(3).number}, {print, "5%", 3})
          fails(function() host:thread(1, {}) end, "argument #3 is 'table'; 'string' expected.", "'after'")
          fails(function() Host.mix("panic", "1%") end, "Rust panicked")
        end
        local resume = coroutine.wrap(function()
          check()
          coroutine.wrap(check)()
          coroutine.yield()
          Host.apply(coroutine.wrap(check))
          check()
          return "done"
        end)
        resume()
        eq(resume(), "done")
        "#,
    );
}

#[test]
fn our_objects_pass_through_plain_mlua() {
    let lua = crate::support::expecting(&Bindings::new().class::<Token>().class::<Point>());
    let bump = lua.create_function(|_, (token, point): (Obj<Token>, Point)| {
        token.try_borrow_mut()?.id += 1;
        Ok((token, Point::new(point.y, point.x), Token::new(9)))
    });
    lua.globals().set("bump", bump.unwrap()).unwrap();
    lua.globals().set("pass", lua.create_function(|_, value: Value| Ok(value)).unwrap()).unwrap();
    run(
        &lua,
        r#"
        token = Token(1)
        local function check()
          local same, point, new = bump(token, Point(1, 2))
          eq({same, xy(point), new.id, pass(token)}, {token, {2, 1}, 9, token})
        end
        check()
        coroutine.wrap(check)()
        local _, refusal = pcall(bump, Point(0, 0))
        assert(tostring(refusal):find("is 'Point'; 'Token' expected", 1, true))
        "#,
    );
    let table: Table = eval(&lua, "return {token, Point(3, 4)}");
    assert_eq!(table.get::<Obj<Token>>(1).unwrap().borrow().id, 3);
    assert_eq!(table.get::<Point>(2).unwrap(), Point::new(3.0, 4.0));
    assert!(table.get::<Token>(1).is_err(), "it is not `Clone`");
}

#[test]
fn an_object_whose_class_is_not_installed_is_an_err() {
    let refusal = new_lua().globals().set("token", Token::new(1)).unwrap_err().to_string();
    assert!(refusal.contains("'Token'") && refusal.contains("install"), "{refusal}");
}
