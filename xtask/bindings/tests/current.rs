use xtask::files;

#[test]
fn committed_bindings_match_the_exports() {
    for (path, text) in mooring_bindings::generate().unwrap() {
        let committed = files::read(&files::root().join(path)).unwrap();
        assert!(committed == text, "{path} is stale: run `cargo xtask generate`");
    }
}
