use super::{SHAPES, assert_refused, json_lines, run};

#[test]
fn every_picker_is_checked_for_agreement_and_leaks() {
    let findings = json_lines(&run("verified.obj", SHAPES, "verify --json --rays 16"));
    for finding in &findings {
        assert!(finding["rays"].as_u64().unwrap() >= 16, "{finding}");
        assert!(finding["differences"] == 0 && finding["first_difference"].is_null(), "{finding}");
    }
    for (backend, atomics) in [("gpu", Some(32)), ("gpu-flat", Some(32)), ("cpu", None)] {
        let own = findings.iter().filter(|found| found["backend"] == backend && found["atomics"].as_u64() == atomics);
        let count = |check: &str| own.clone().filter(|finding| finding["check"] == check).count();
        assert_eq!((count("agreement"), count("leaks")), (3, 6), "{backend}");
        let others = ["restarts", "interleaved", "posed", "host"].map(count);
        assert_eq!(others, [1, 1, 1, usize::from(backend != "cpu")], "{backend}");
    }
}

#[test]
fn a_model_that_no_ray_can_hit_is_refused() {
    assert_refused(&run("points.obj", "v 0 0 0\nv 1 1 1\np 1 2\n", "verify"), 1, "no triangle");
}
