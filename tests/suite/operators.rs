//! Operators from the standard traits and from methods.

use std::fmt;
use std::ops::{Add, Index, IndexMut, Mul, Neg, Rem};

use tolua_runtime::prelude::*;

use crate::shapes::Point;
use crate::support::{run, with};

#[derive(LuaClass, Clone, Copy, PartialEq, PartialOrd)]
#[lua(value, ops(Add, Add<i32>, i32: Mul, Rem<i32>, Neg, Eq, Ord, Display))]
struct Coins(pub i32);

macro_rules! arithmetic {
    ($($trait:ident<$right:ty> for $left:ty: $method:ident = $body:expr;)*) => {$(
        impl $trait<$right> for $left {
            type Output = Coins;

            fn $method(self, right: $right) -> Coins {
                let body: fn($left, $right) -> i32 = $body;
                Coins(body(self, right))
            }
        }
    )*};
}

arithmetic! {
    Add<Coins> for Coins: add = |left, right| left.0 + right.0;
    Add<i32> for Coins: add = |left, right| left.0 + right;
    Mul<Coins> for i32: mul = |left, right| left * right.0;
    Rem<i32> for Coins: rem = |left, right| left.0 % right;
}

impl Neg for Coins {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl fmt::Display for Coins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}c", self.0)
    }
}

#[lua_methods]
impl Coins {
    pub fn new(amount: i32) -> Self {
        Self(amount)
    }

    #[lua(op = "pow")]
    fn power(self, exponent: u32) -> Self {
        Self(self.0.pow(exponent))
    }

    #[lua(op = "rsub")]
    fn taken_from(self, total: i32) -> i32 {
        total - self.0
    }

    #[lua(op = "concat")]
    fn before(self, text: &str) -> String {
        format!("{self}{text}")
    }

    #[lua(op = "rconcat")]
    fn after(self, text: &str) -> String {
        format!("{text}{self}")
    }
}

#[derive(LuaClass)]
#[lua(ops(Index<usize>, IndexMut<usize>))]
struct Polygon(Vec<Point>);

impl Index<usize> for Polygon {
    type Output = Point;

    fn index(&self, index: usize) -> &Point {
        &self.0[index]
    }
}

impl IndexMut<usize> for Polygon {
    fn index_mut(&mut self, index: usize) -> &mut Point {
        &mut self.0[index]
    }
}

#[lua_methods]
impl Polygon {
    #[lua(op = "len")]
    fn corners(&self) -> usize {
        self.0.len()
    }
}

#[derive(LuaClass)]
struct Triangle(#[lua(base)] Polygon);

#[test]
fn every_operator_reaches_its_function() {
    run(
        &with::<Coins>(),
        r#"
        local five = Coins(5)
        eq({(five + five).value, (five + 1).value, (3 * five).value, (five % 3).value}, {10, 6, 15, 2})
        eq({(-five).value, (five ^ 2).value, 7 - five}, {-5, 25, 2})
        eq({tostring(five), five .. "!", "=" .. five, 1 .. five}, {"5c", "5c!", "=5c", "15c"})
        eq({five == Coins(5), five == Coins(6), five < Coins(6), five <= Coins(4)}, {true, false, true, false})
        "#,
    );
}

#[test]
fn a_wrong_operand_raises() {
    run(
        &with::<Coins>(),
        r#"
        local five = Coins(5)
        fails(function() return five * 3 end, "Attempt to perform operation on an invalid operand")
        fails(function() return 1 + five end, "Attempt to perform operation on an invalid operand")
        fails(function() return five ^ -1 end, "out of range for u32")
        fails(function() return five .. {} end, "is 'table'; 'string' expected.")
        fails(function() return five % 0 end, "Rust panicked")
        "#,
    );
}

#[test]
fn a_subclass_inherits_length_and_indexing() {
    let lua = with::<Triangle>();
    lua.globals().set("triangle", Triangle(Polygon(vec![Point::default(); 3]))).unwrap();
    run(
        &lua,
        r#"
        triangle[0] = Point(1, 2)
        triangle[2].y = 3
        eq({#triangle, xy(triangle[0]), xy(triangle[2])}, {3, {1, 2}, {0, 3}})
        fails(function() return triangle[3] end, "index out of bounds")
        "#,
    );
}
