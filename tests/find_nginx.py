"""Find nginx and openssl for the tests behind a proxy, or install them. `make test` runs this first."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_OWN = Path(sys.prefix, "nginx")


def find_nginx():
    """Return nginx's path, or None if it or openssl is missing."""
    places = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", str(_OWN / "usr" / "sbin")])
    return shutil.which("openssl") and shutil.which(os.environ.get("RUBRIKA_NGINX", "nginx"), path=places)


def install_nginx():
    """Unpack the system's package into the environment. Installing it would start a server on port 80."""
    if not shutil.which("apt-get"):
        return
    if os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=quiet)
        if not shutil.which("openssl"):
            subprocess.run(["apt-get", "install", "-y", "-qq", "openssl"], env=quiet)
    _OWN.mkdir(exist_ok=True)
    for package in ("nginx", "nginx-light"):  # older systems keep the program in the second
        subprocess.run(["apt-get", "download", "-qq", package], cwd=_OWN, stderr=subprocess.DEVNULL)
    for archive in _OWN.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", archive, _OWN])


def main():
    if sys.platform != "linux":
        return 0
    if not find_nginx():
        print("Installing nginx for the tests behind a proxy.", flush=True)
        install_nginx()
    if path := find_nginx():
        print(f"nginx: {path}")
        return 0
    print("nginx could not be installed. Install it and openssl, or set RUBRIKA_NGINX.", file=sys.stderr)
    return int(os.environ.get("CI") == "true")


if __name__ == "__main__":
    sys.exit(main())
