"""Cargo."""

from pawl.workspace.packages.ecosystem import VERSION, Adding, Ecosystem

CARGO = Ecosystem(
    "cargo",
    "rust",
    rank=40,
    markers=("Cargo.toml",),
    manifests=("Cargo.toml", "Cargo.lock"),
    install=("cargo fetch --quiet",),
    lock_check="[ ! -f Cargo.lock ] || cargo fetch --quiet --locked",
    test="cargo test",
    checks=("cargo fmt --all --check", "cargo clippy"),
    adding=Adding(
        form=rf"[A-Za-z][A-Za-z0-9_-]*(@[~^=]?{VERSION})?",
        example="serde@1",
        add="cargo add",
        remove="cargo remove",
        dev="--dev",
        afterwards="cargo fetch",
    ),
    registries=("""grep -E '^ *(registry|index) *=' "${CARGO_HOME:-$HOME/.cargo}/config.toml" """,),
    hosts=("*.crates.io:443",),
)
ECOSYSTEMS = (CARGO,)
