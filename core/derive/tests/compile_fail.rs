//! What a user sees for each mistake. `TRYBUILD=overwrite` writes the expected messages again.

#[test]
fn a_mistake_is_a_readable_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
