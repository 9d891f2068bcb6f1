use xtask::process::{cargo, Run};
fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["generate"] => {
            cargo().args(["run", "--quiet", "--package", "mooring-bindings", "--features", "hosts"]).run()
        }
        ["generate", "--csharp"] => {
            cargo().args(["run", "--quiet", "--package", "mooring-bindings", "--no-default-features"]).run()
        }
        ["env"] => {
            print!("{}", xtask::tools::Tools::for_running()?.exports());
            Ok(())
        }
        _ => anyhow::bail!("usage: cargo xtask env | generate [--csharp]"),
    }
}
