use tolua_runtime::private::{self, Call, Definition, Frame, Locked, Outcome};

struct Fake;

impl tolua_runtime::LuaType for Fake {
    fn definition() -> &'static Definition { todo!() }
}

impl private::Declaration for Fake {
    const CASE: usize = 0;
    const NESTING: usize = 0;
    const FIELDS: &'static [&'static str] = &[];
}

impl private::Enumeration<Fake> for Fake {
    const IS_FLAGS: bool = false;
    fn from_value(_: i128) -> Option<Self> { todo!() }
    fn to_value(&self) -> i128 { todo!() }
}

impl private::Receiver<Fake> for Fake {
    fn lock<const WRITES: bool>(_: &Call<'_>) -> Outcome<Locked<Self, WRITES>> { todo!() }
    fn copy(_: &Call<'_>) -> Outcome<Self> { todo!() }
    fn lock_plainly<const WRITES: bool>(_: &Frame<'_>) -> Option<Locked<Self, WRITES>> { todo!() }
    fn copy_plainly(_: &Frame<'_>) -> Option<Self> { todo!() }
    fn handle(_: &Call<'_>) -> Outcome<tolua_runtime::Obj<Self>> { todo!() }
}

impl private::Number for Fake {}
impl private::Trace for Fake {}
impl private::ValueClass for Fake {}

fn main() {}
