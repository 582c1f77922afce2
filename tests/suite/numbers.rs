//! Integers of every width, floats and booleans.

use tolua_runtime::prelude::*;

use crate::support::{SINCE_LUA_53, run, with};

macro_rules! holders {
    ($($holder:ident($ty:ty))*) => {$(
        #[derive(LuaClass, Default)]
        struct $holder {
            pub field: $ty,
        }

        #[lua_methods]
        impl $holder {
            pub fn new() -> Self {
                Self::default()
            }

            pub fn echo(value: $ty) -> $ty {
                value
            }

            pub fn show(value: $ty) -> String {
                value.to_string()
            }

            pub fn parse(text: &str) -> Option<$ty> {
                text.parse().ok()
            }
        }
    )*};
}

holders! {
    I8(i8) I16(i16) I32(i32) I64(i64) I128(i128) Isize(isize) U8(u8) U16(u16) U32(u32) U64(u64) U128(u128) Usize(usize)
    F32(f32) F64(f64) Bool(bool)
}

fn state() -> Lua {
    let signed = Bindings::new().class::<I8>().class::<I16>().class::<I32>().class::<I64>().class::<I128>();
    let unsigned = signed.class::<U8>().class::<U16>().class::<U32>().class::<U64>().class::<U128>();
    crate::support::expecting(&unsigned.class::<Isize>().class::<Usize>().class::<F32>().class::<F64>())
}

#[test]
fn narrow_integers_cross_up_to_their_edges() {
    run(
        &state(),
        r#"
        local edges = {
          [I8] = {-128, 127, "i8"}, [I16] = {-32768, 32767, "i16"}, [I32] = {-2147483648, 2147483647, "i32"},
          [U8] = {0, 255, "u8"}, [U16] = {0, 65535, "u16"}, [U32] = {0, 4294967295, "u32"},
        }
        for class, edge in pairs(edges) do
          local holder = class()
          for _, fits in ipairs({edge[1], edge[2]}) do
            eq(class.echo(fits), fits)
            holder.field = fits
            eq(holder.field, fits)
          end
          for _, beyond in ipairs({edge[1] - 1, edge[2] + 1}) do
            local reason = ("%.0f is out of range for %s"):format(beyond, edge[3])
            fails(function() class.echo(beyond) end, "error in function 'echo'", reason)
            fails(function() holder.field = beyond end, "invalid type in variable assignment", reason)
          end
          eq(holder.field, edge[2])
        end
        "#,
    );
}

#[test]
fn every_width_coerces_and_refuses_alike() {
    run(
        &state(),
        r#"
        for _, class in ipairs({I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize}) do
          eq({class.echo(7.9), class.echo(-0.9), class.echo("12"), class.echo(" 0x10 ")}, {7, 0, 12, 16})
          eq(tostring(class.echo(3.0)), "3")
          for _, wild in ipairs({0/0, 1/0, -1/0, 1e300}) do
            fails(function() class.echo(wild) end, "out of range")
          end
          fails(function() class.echo("x") end, "argument #1 is 'string'; 'number' expected.")
          fails(function() class.echo() end, "argument #1 is '[no object]'; 'number' expected.")
          fails(function() class().field = true end, "value is 'boolean'; 'number' expected.")
          local holder = class()
          holder.field = 100
          eq(holder.field, 100)
        end
        eq(I8.echo(-7.9), -7)
        "#,
    );
}

#[test]
fn wide_arguments_are_exact() {
    run(
        &state(),
        r#"
        eq(I64.show(-2^63), "-9223372036854775808")
        eq(U64.show(2^63), "9223372036854775808")
        eq(I128.show(-2^127), "-170141183460469231731687303715884105728")
        eq(U128.show(2^127), "170141183460469231731687303715884105728")
        for class, beyond in pairs({[I64] = 2^63, [U64] = 2^64, [I128] = 2^127, [U128] = 2^128, [Usize] = -1}) do
          fails(function() class.show(beyond) end, "out of range")
        end
        "#,
    );
}

#[test]
fn numeric_strings_do_not_pass_through_a_float() {
    run(
        &state(),
        r#"
        for class, text in pairs({
          [I64] = "9223372036854775807", [U64] = "18446744073709551615",
          [I128] = "-170141183460469231731687303715884105727", [U128] = "340282366920938463463374607431768211455",
        }) do
          eq(class.show(text), text)
        end
        eq(I64.show("9007199254740993.0"), "9007199254740993")
        eq(I64.show("-9007199254740993.75"), "-9007199254740993")
        eq(I64.show("0x20000000000001"), "9007199254740993")
        eq(U64.show("0xFFFFFFFFFFFFFFFF"), "18446744073709551615")
        eq(I64.show("1e18"), "1000000000000000000")
        fails(function() I64.show("-9223372036854775809") end, "-9223372036854775809 is out of range for i64")
        fails(function() U64.show("18446744073709551616") end, "18446744073709551616 is out of range for u64")
        "#,
    );
}

#[test]
fn wide_results_are_exact_or_raise() {
    let lua = state();
    run(
        &lua,
        r#"
        eq(I64.parse("9007199254740992"), 2^53)
        eq(I64.parse("-9223372036854775808"), -2^63)
        eq(U64.parse("9223372036854775808"), 2^63)
        eq(I128.parse("-170141183460469231731687303715884105728"), -2^127)
        for class, text in pairs({
          [U64] = "18446744073709551615", [I128] = "-9223372036854775809", [U128] = "9223372036854775809",
        }) do
          fails(function() class.parse(text) end, "'parse'", "the integer " .. text .. " has no exact representation")
          local holder = class()
          holder.field = text
          fails(function() return holder.field end, "'field'", "no exact representation")
        end
        "#,
    );
    for odd in ["9007199254740993", "-9007199254740993", "9223372036854775807"] {
        if SINCE_LUA_53 {
            run(&lua, &format!("eq(I64.parse('{odd}'), {odd}) eq(I128.show({odd}), '{odd}')"));
        } else {
            run(&lua, &format!("fails(function() I64.parse('{odd}') end, '{odd} has no exact representation')"));
        }
    }
}

#[test]
fn floats_keep_their_special_values() {
    run(
        &state(),
        r#"
        for _, class in ipairs({F32, F64}) do
          eq({class.echo(1.5), class.echo("2.25"), class.echo(1/0), 1 / class.parse("-0")}, {1.5, 2.25, 1/0, -1/0})
          eq(class.show(0/0), "NaN")
          fails(function() class.echo({}) end, "is 'table'; 'number' expected.")
          fails(function() class().field = nil end, "value is 'nil'; 'number' expected.")
        end
        local single, double = F32(), F64()
        single.field, double.field = 0.1, 0.1
        eq({single.field, double.field}, {0.10000000149011612, 0.1})
        "#,
    );
}

#[test]
fn a_bool_takes_booleans_and_nil() {
    run(
        &with::<Bool>(),
        r#"
        eq({Bool.echo(true), Bool.echo(false), Bool.echo(nil)}, {true, false, false})
        fails(function() Bool.echo(0) end, "is 'number'; 'boolean' expected.")
        local holder = Bool()
        holder.field = true
        fails(function() holder.field = "false" end, "value is 'string'; 'boolean' expected.")
        eq(holder.field, true)
        "#,
    );
}
