//! Random operations on a real state, checked against a model. The seeded test and the fuzzer share it.

mod classes;
mod graph;
mod host_operations;
mod script_operations;
mod world;

/// Runs the operations that `choices` spell on a new state, closes it, and gives how many there were.
///
/// # Panics
/// If the state and the model disagree. `TOLUA_MODEL_TRACE` prints each operation.
pub fn run(choices: &[u8]) -> u64 {
    let world = world::World::new(choices);
    while world.has_choices() {
        world.step();
    }
    world.close()
}
