use tolua_runtime::prelude::*;

struct Node;

fn main() {
    let _ = Bindings::new().class::<Node>();
}
