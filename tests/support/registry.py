"""What a package registry on loopback serves: made-up packages, for the real pip, uv and npm to install."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile


def wheels(files, *releases):
    """Each release is a name, a version and its requirements. The package's one module has `VERSION`."""
    for name, version, *needs in releases:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
        with zipfile.ZipFile(data := io.BytesIO(), "w") as wheel:
            wheel.writestr(f"{name}.py", f"VERSION = {version!r}\n")
            wheel.writestr(f"{info}/METADATA", about + "".join(f"Requires-Dist: {need}\n" for need in needs))
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", f"{name}.py,,\n{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")
        files[f"/{file}"] = data.getvalue()
        files[f"/simple/{name}/"] = files.get(f"/simple/{name}/", b"") + f'<a href="/{file}">{file}</a>'.encode()


def tarball(files, url, name, content, **fields):
    """Version 1.0.0 of an npm package."""
    manifest = {"name": name, "version": "1.0.0", **fields}
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for path, text in {"package.json": json.dumps(manifest), **content}.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    digest = base64.b64encode(hashlib.sha512(data.getvalue()).digest()).decode()
    manifest["dist"] = {"tarball": f"{url}/{name}.tgz", "integrity": f"sha512-{digest}"}
    about = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    files |= {f"/{name}.tgz": data.getvalue(), f"/{name}": json.dumps(about).encode()}
