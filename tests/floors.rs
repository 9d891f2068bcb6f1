//! The runtime's floors import only downwards, and its features never import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the bottom up.
const FLOORS: [&str; 5] = ["base", "device", "order", "memory", "features"];

/// A module's path below `runtime`.
type Module = Vec<String>;

fn read_modules(folder: &Path, above: &Module, found: &mut Vec<(Module, String)>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let mut module = above.clone();
        module.extend(
            path.file_stem().and_then(|stem| stem.to_str()).filter(|&stem| stem != "mod").map(Into::into),
        );
        if path.is_dir() {
            read_modules(&path, &module, found);
        } else {
            found.push((module, std::fs::read_to_string(path).unwrap()));
        }
    }
}

/// Adds the paths of the tree that `tokens` begin with, such as `a::{b, c::d}`, each after `path`.
fn read_tree(mut path: Module, tokens: &mut &[&str], found: &mut Vec<Module>) {
    while let Some((&token, rest)) = tokens.split_first() {
        *tokens = rest;
        match token {
            "{" => {
                while tokens[0] != "}" {
                    read_tree(path.clone(), tokens, found);
                    *tokens =
                        &tokens[tokens.iter().take_while(|&&token| token != "," && token != "}").count()..];
                    *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
                }
                return *tokens = &tokens[1..];
            }
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            name => path.push(name.into()),
        }
        match tokens.strip_prefix(&[":", ":"]) {
            Some(rest) => *tokens = rest,
            None => break,
        }
    }
    found.push(path);
}

/// Every path in `text` that begins with `crate` or `super`, from the crate's root.
fn imports(module: &Module, text: &str) -> Vec<Module> {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let lines = text.lines().map(|line| line.split("//").next().unwrap());
    let pieces = lines.flat_map(|line| line.split_inclusive(|letter| !is_name(letter)));
    let split = pieces.flat_map(|piece| {
        <[_; 2]>::from(piece.split_at(piece.trim_end_matches(|letter| !is_name(letter)).len()))
    });
    let tokens: Vec<_> = split.filter(|token| !token.trim().is_empty()).collect();

    let (mut rest, mut found) = (&tokens[..], Vec::new());
    let mut own = [&["runtime".into()], &module[..]].concat();
    while !rest.is_empty() {
        match rest {
            ["crate" | "super", ":", ":", ..] => read_tree(own.clone(), &mut rest, &mut found),
            // A module within a file comes last in it.
            ["mod", name, "{", ..] => {
                own = [&["runtime".into()], &module[..], &[name.to_string()]].concat();
                rest = &rest[3..];
            }
            _ => rest = &rest[1..],
        }
    }
    found
}

fn violations(modules: &[(Module, String)]) -> BTreeSet<String> {
    let floor = |name: &String| FLOORS.iter().position(|floor| floor == name);
    let (mut found, mut features) = (BTreeSet::new(), BTreeMap::<String, BTreeSet<String>>::new());
    for (module, text) in modules.iter().filter(|(module, _)| !module.is_empty()) {
        let Some(own) = floor(&module[0]) else {
            found.insert(format!("{} is on no floor", module[0]));
            continue;
        };
        for path in imports(module, text) {
            let other = path.get(1).filter(|_| path[0] == "runtime").and_then(floor);
            if other.is_none_or(|other| other > own) {
                found.insert(format!("{} imports {}", module.join("::"), path.join("::")));
            } else if let (Some(4), Some(from), Some(to)) = (other, module.get(1), path.get(2)) {
                features.entry(from.clone()).or_default().extend((from != to).then(|| to.clone()));
            }
        }
    }
    // What remains after taking away, again and again, those that import none of the rest.
    while let Some(leaf) =
        features.keys().find(|name| features[*name].iter().all(|to| !features.contains_key(to)))
    {
        features.remove(&leaf.clone());
    }
    found.extend(features.keys().map(|name| format!("{name} is in a circle, or imports one")));
    found
}

#[test]
fn the_runtime_keeps_to_its_floors() {
    let mut modules = Vec::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/runtime"), &Vec::new(), &mut modules);
    assert!(FLOORS.iter().all(|floor| modules.iter().any(|(module, _)| module == &[*floor])));
    assert_eq!(violations(&modules), BTreeSet::new());
}

#[test]
fn every_way_to_break_the_floors_is_found() {
    let check = |files: &[(&str, &str)]| {
        let file = |&(name, text): &(&str, &str)| (name.split('/').map(Into::into).collect(), text.into());
        violations(&files.iter().map(file).collect::<Vec<_>>()).len()
    };
    assert_eq!(check(&[("order/a", "use crate::runtime::{base::X, device::{self, Y}}; // crate::ffi")]), 0);
    assert_eq!(check(&[("order/a", "use crate::runtime::{base::{X as Z}, memory::Y};")]), 1);
    assert_eq!(check(&[("order/a", "fn f() { super::super::features::buffer::f() }")]), 1);
    assert_eq!(check(&[("base/a", "use crate::ffi::MooringId;")]), 1);
    assert_eq!(check(&[("attic", "")]), 1);
    let (a, b) =
        (("features/a", "use super::b::B;"), ("features/b/inner", "use crate::runtime::features::a::A;"));
    assert_eq!((check(&[a]), check(&[a, b])), (0, 2));
}
