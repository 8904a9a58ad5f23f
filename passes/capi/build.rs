//! Names the shared library, so that a program records that name instead of the path that it was linked with.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let get_target_config =
        |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if get_target_config("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libshadewright_c.dylib");
    } else if get_target_config("FAMILY") == "unix" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libshadewright_c.so");
    }
}
