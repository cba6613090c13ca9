"""Go modules."""

from pawl.workspace.packages.ecosystem import NAME, VERSION, Adding, Ecosystem

GO = Ecosystem(
    "go",
    "go",
    rank=30,
    markers=("go.mod",),
    manifests=("go.mod", "go.sum"),
    install=("if has go.sum; then go mod download; fi",),
    test="go test ./...",
    checks=("gofmt -l .", "go vet ./..."),
    adding=Adding(
        form=rf"[a-z0-9-]+(\.[a-z0-9-]+)+(/{NAME})+(@(v{VERSION}|latest))?",
        example="github.com/google/uuid@v1.6.0",
        add="go get",
        remove="go get",
        to_remove=lambda name: f"{name.partition('@')[0]}@none",
        afterwards="go mod download",
    ),
    registries=("go env GOPROXY", "echo https://$(go env GOSUMDB | cut -d+ -f1 | grep -vx off)"),
)
ECOSYSTEMS = (GO,)
