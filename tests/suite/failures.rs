//! `Result`, panics and borrow conflicts: each is a Lua error, and the state goes on.

use std::fmt;

use tolua_runtime::mlua::Function;
use tolua_runtime::prelude::*;

use crate::support::{run, with};

struct Overdrawn(i32);

impl fmt::Display for Overdrawn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} short", self.0)
    }
}

#[derive(LuaClass)]
struct Account {
    pub balance: i32,
    pub history: Vec<i32>,
}

#[lua_methods]
impl Account {
    pub fn new(balance: &str) -> Result<Self, Box<dyn std::error::Error>> {
        Ok(Self { balance: balance.parse()?, history: Vec::new() })
    }

    pub fn withdraw(&mut self, amount: i32) -> Result<(i32, i32), Overdrawn> {
        if amount > self.balance {
            return Err(Overdrawn(amount - self.balance));
        }
        self.balance -= amount;
        Ok((amount, self.balance))
    }

    pub fn audit(&self, passes: bool) -> Result<()> {
        if passes { Ok(()) } else { Err(mlua::Error::runtime("the audit failed")) }
    }

    pub fn corrupt(&mut self, _other: &Self) {
        self.balance = -1;
        panic!("the books are {}", "cooked");
    }

    pub fn throw_number() {
        std::panic::panic_any(7);
    }

    #[lua(get)]
    fn secret(&self) -> i32 {
        panic!("sealed records")
    }

    pub fn absorb(&mut self, other: &Self) {
        self.balance += other.balance;
    }

    pub fn reading(&self, script: Function) -> Result<i32> {
        script.call::<()>(()).map(|()| self.balance)
    }

    pub fn writing(&mut self, script: Function) -> Result<()> {
        script.call(())
    }

    pub fn holding(this: &Obj<Self>, script: Function) -> Result<i32> {
        script.call::<()>(this)?;
        Ok(this.try_borrow()?.balance)
    }
}

#[test]
fn an_err_raises_its_text_and_an_ok_is_its_values() {
    run(
        &with::<Account>(),
        r#"
        local account = Account(10)
        eq({{account:withdraw(3)}, count(account:audit(true))}, {{3, 7}, 0})
        fails(function() account:withdraw(9) end, "failures.rs:", "error in function 'withdraw'.\n     2 short")
        fails(function() account:audit(false) end, "error in function 'audit'.\n     the audit failed")
        fails(function() Account("ten") end, "error in function 'new'.\n     invalid digit")
        fails(function() account:reading(function() error("from the script") end) end, "from the script")
        eq(account.balance, 7)
        "#,
    );
}

#[test]
fn a_panic_raises_and_ends_its_borrows() {
    run(
        &with::<Account>(),
        r#"
        local account, other = Account(10), Account(5)
        for _ = 1, 300 do
          fails(function() account:corrupt(other) end, "'corrupt'", "Rust panicked: the books are cooked")
        end
        fails(coroutine.wrap(function() account:corrupt(other) end), "Rust panicked")
        fails(function() return account.secret end, "'secret'", "Rust panicked: sealed records")
        fails(Account.throw_number, "'throw_number'", "Rust panicked")
        other:absorb(account)
        eq({account.balance, other.balance}, {-1, 4})
        "#,
    );
}

#[test]
fn a_borrow_conflict_names_the_function() {
    run(
        &with::<Account>(),
        r#"
        local account, other = Account(10), Account(5)
        local history, busy = account.history, "the 'Account' is already borrowed"
        fails(function() account:absorb(account) end, "error in function 'absorb'", busy)
        account:writing(function()
          fails(function() account:audit(true) end, "error in function 'audit'", busy)
          fails(function() return account.balance end, "'balance'", busy)
          fails(function() return #history end, busy)
          other:writing(function() end)
        end)
        account:reading(function()
          other:absorb(account)
          fails(function() account:withdraw(1) end, "error in function 'withdraw'", busy)
          fails(function() history[1] = 1 end, busy)
        end)
        eq({account:holding(function(this) this:withdraw(1) end), other.balance}, {9, 15})
        "#,
    );
}

#[test]
fn an_object_can_be_deleted_during_its_own_method() {
    run(
        &with::<Account>(),
        r#"
        local account, held = Account(10), Account(5)
        eq({account:reading(function() account:delete() end), tolua.isnull(account)}, {10, true})
        fails(function() account:audit(true) end, "invalid 'self' in function 'audit'")
        fails(function() held:absorb(account) end, "'absorb'", "has been destroyed")
        fails(function() held:holding(held.delete) end, "'holding'", "has been destroyed")
        "#,
    );
}

#[derive(LuaClass)]
struct Singleton;

#[test]
fn calling_a_class_with_no_constructor_says_so() {
    run(&with::<Singleton>(), "fails(function() Singleton(1, 2) end, \"'Singleton' has no constructor\")");
}
