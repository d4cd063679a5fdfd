#!/bin/sh
# Usage, from the checkout's root: sh scripts/with-tools.sh NEED... -- COMMAND...
# Runs COMMAND with each NEED on PATH: the user's own where it serves, otherwise a pinned one from the cache.
set -eu

RUST=1.96.0
NODE=24.16.0
NODE_MIN=22.19
DOTNET_SDK=10.0.100
DOTNET_RUNTIME=10.0.0
OPENSSL=3.6.5
PYTHON=3.12.15
WORKER_BUILD=0.8.7
CARGO_MUTANTS=27.1.0
SCHEMATHESIS=4.32.5
RUST_MIN=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
WASM_BINDGEN=$(sed -n 's/^wasm-bindgen = .*"=\(.*\)".*/\1/p' Cargo.toml)
WASM=wasm32-unknown-unknown
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/editlock

say() { echo "editlock: $*" >&2; }
refuse() { say "$*" && exit 1; }
has() { command -v "$1" >/dev/null; }
at_least() { [ -n "$1" ] && printf '%s\n' "$2" "$1" | sort -c -t . -k 1,1n -k 2,2n 2>/dev/null; }

# Puts folder $2 on PATH if check $1 then passes.
serves_from() {
    [ -d "$2" ] && (PATH=$2:$PATH && "$1") && PATH=$2:$PATH
}

# Installs packages from conda-forge into the cache's folder $1.
conda_forge() {
    prefix=$CACHE/$1 && shift
    verb=create && [ -d "$prefix/conda-meta" ] && verb=install
    for conda in micromamba mamba conda; do
        has $conda || continue
        say "installing $* from conda-forge into $prefix"
        $conda $verb --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
        return
    done
    return 1
}

rust_serves() {
    at_least "$(rustc --version 2>/dev/null | cut -d ' ' -f 2)" "$RUST_MIN" &&
        [ -d "$(rustc --print target-libdir --target $WASM)" ] &&
        cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1
}

rustup_serves() {
    has rustup && rustup toolchain list | grep -q "^$RUST-" &&
        serves_from rust_serves "$(dirname "$(rustup which --toolchain $RUST cargo)")"
}

rustup_install() {
    has rustup && say "installing Rust $RUST with rustup; your default toolchain stays as it is" &&
        rustup toolchain install $RUST --no-self-update --profile minimal --target $WASM --component clippy,rustfmt >&2
}

need_rust() {
    has cc || refuse "install a C compiler (Debian: build-essential; macOS: xcode-select --install)."
    rust_serves || rustup_serves || serves_from rust_serves "$CACHE/conda/bin" ||
        { rustup_install && rustup_serves; } ||
        { conda_forge conda rust=$RUST rust-std-$WASM=$RUST && serves_from rust_serves "$CACHE/conda/bin"; } ||
        refuse "install rustup or micromamba, or Rust $RUST_MIN or later with clippy, rustfmt and the $WASM target."
}

node_serves() { has npm && at_least "$(node --version 2>/dev/null | tr -d v)" $NODE_MIN; }

need_node() {
    node_serves || serves_from node_serves "$CACHE/conda/bin" ||
        { conda_forge conda nodejs=$NODE && serves_from node_serves "$CACHE/conda/bin"; } ||
        refuse "install Node.js $NODE_MIN or later with npm, or micromamba."
    PATH=$PWD/node_modules/.bin:$PATH
    # Under `npm install`, which builds through `prepare`, npm has just filled node_modules itself.
    [ "${npm_lifecycle_event:-}" = prepare ] && [ -d node_modules/binaryen ] && return
    cmp -s package-lock.json node_modules/.installed-lock.json && return
    say "installing the npm packages"
    npm ci --ignore-scripts --include=dev --global=false --dry-run=false >&2
    cp package-lock.json node_modules/.installed-lock.json
}

# Puts program $3, from version $2 of crate $1, on PATH. Unoptimised, it builds several times sooner.
cargo_tool() {
    if [ ! -x "$CACHE/$1-$2/bin/$3" ]; then
        say "installing $1 $2 into $CACHE (once; a minute or two)"
        cargo install --quiet --debug --locked --root "$CACHE/$1-$2" --bin "$3" "$1@$2" >&2 || exit 1
    fi
    PATH=$CACHE/$1-$2/bin:$PATH
}

# On Linux worker-build links OpenSSL, for downloads that it never makes here.
openssl_for_cargo() {
    [ "$(uname)" != Linux ] || [ -n "${OPENSSL_DIR:-}" ] || pkg-config --exists openssl 2>/dev/null && return
    [ -d "$CACHE/openssl/include/openssl" ] || conda_forge openssl openssl=$OPENSSL ||
        refuse "install pkg-config and OpenSSL's headers (Debian: pkg-config libssl-dev), or micromamba."
    export OPENSSL_DIR="$CACHE/openssl" RUSTFLAGS="-C link-arg=-Wl,-rpath,$CACHE/openssl/lib"
}

need_wasm() {
    if [ ! -x "$CACHE/worker-build-$WORKER_BUILD/bin/worker-build" ]; then
        (openssl_for_cargo && cargo_tool worker-build $WORKER_BUILD worker-build) || exit 1
    fi
    cargo_tool wasm-bindgen-cli "$WASM_BINDGEN" wasm-bindgen
    cargo_tool worker-build $WORKER_BUILD worker-build
}

# Each clippy version has its own lints, so only the pinned one's warnings are errors.
need_clippy() {
    case $(rustc --version) in
    "rustc ${RUST%.*}."*) LAST_ARGUMENTS="-- -D warnings" ;;
    *) LAST_ARGUMENTS="-- --cap-lints warn" ;;
    esac
}

need_mutants() { cargo_tool cargo-mutants $CARGO_MUTANTS cargo-mutants; }

need_browsers() { node scripts/install-browsers.js; }

dotnet_serves() { dotnet --list-sdks 2>/dev/null | grep -q "^${DOTNET_SDK%%.*}\."; }

need_dotnet() {
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
    dotnet_serves && return
    export DOTNET_ROOT="$CACHE/dotnet/lib/dotnet" DOTNET_LTTNG=0
    serves_from dotnet_serves "$DOTNET_ROOT" ||
        { conda_forge dotnet dotnet-sdk=$DOTNET_SDK dotnet-aspnetcore=$DOTNET_RUNTIME dotnet-runtime=$DOTNET_RUNTIME &&
            serves_from dotnet_serves "$DOTNET_ROOT"; } ||
        refuse "install the .NET ${DOTNET_SDK%%.*} SDK, or micromamba."
}

python_serves() { python3 -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; }

need_schemathesis() {
    venv=$CACHE/schemathesis-$SCHEMATHESIS
    if [ ! -x "$venv/bin/schemathesis" ]; then
        python_serves || serves_from python_serves "$CACHE/python/bin" ||
            { conda_forge python python=$PYTHON && serves_from python_serves "$CACHE/python/bin"; } ||
            refuse "install Python 3.10 or later with venv (Debian: python3-venv), or micromamba."
        say "installing schemathesis $SCHEMATHESIS into $venv"
        python3 -m venv --clear "$venv" >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check "schemathesis==$SCHEMATHESIS" >&2
    fi
    PATH=$venv/bin:$PATH
}

LAST_ARGUMENTS=
while [ "$1" != -- ]; do
    "need_$1"
    shift
done
shift
export PATH
exec "$@" $LAST_ARGUMENTS
