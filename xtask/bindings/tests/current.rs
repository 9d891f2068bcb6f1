use xtask::files;

#[test]
fn committed_bindings_match_the_exports() {
    for (path, text) in mooring_bindings::generate().unwrap() {
        let committed = files::read(&files::root().join(path)).unwrap();
        assert!(committed == text, "{path} is stale: run `cargo xtask generate`");
    }
}

#[test]
fn c_and_python_have_every_export_that_csharp_has() {
    let generated = mooring_bindings::generate().unwrap();
    let csharp = generated.iter().find(|(path, _)| path.ends_with("NativeMethods.g.cs")).unwrap();
    let exports: Vec<_> =
        csharp.1.split("EntryPoint = \"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(exports.contains(&"mooring_release"));
    for (path, text) in generated.iter().filter(|(path, _)| path.starts_with("bindings/")) {
        let lacking: Vec<_> = exports.iter().filter(|name| !text.contains(&format!(" {name}("))).collect();
        assert!(lacking.is_empty(), "{path} lacks {lacking:?}: add them to their files' `exports!`");
    }
}
