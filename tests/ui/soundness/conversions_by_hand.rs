#![allow(unused_imports)]

use tolua_runtime::private::{FieldType, ParameterType, ResultType};

fn main() {}
