//! The model, on seeded choices. `TOLUA_MODEL_OPERATIONS` sets the length, and `TOLUA_MODEL_SEED` the first seed.

use crate::model;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn run_seed(seed: u64) -> u64 {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut choices = vec![0; random.usize(..3000)];
    random.fill(&mut choices);
    std::panic::catch_unwind(|| model::run(&choices)).unwrap_or_else(|_| panic!("TOLUA_MODEL_SEED={seed} fails"))
}

#[test]
fn operations_agree_with_the_model() {
    let (wanted, first) = (setting("TOLUA_MODEL_OPERATIONS", 20_000), setting("TOLUA_MODEL_SEED", 0));
    let (mut done, mut seed) = (0, first);
    while done < wanted {
        done += run_seed(seed);
        seed += 1;
    }
    println!("{done} operations on {} states", seed - first);
}
