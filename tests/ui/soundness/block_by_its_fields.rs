use tolua_runtime::private::Methods;

fn with_the_members_of(one: &mut Methods, other: &Methods) {
    one.members = other.members;
}

fn main() {}
