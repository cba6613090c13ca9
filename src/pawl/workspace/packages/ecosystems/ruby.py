"""Ruby, with Bundler."""

from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem
from pawl.workspace.packages.reading import file_matches

EVERY_FILE = """ruby -Ilib -Itest -e 'Dir["test/**/{*_test,test_*}.rb"].each { |file| require "./#{file}" }'"""


def _test(folder: Path) -> str | None:
    if any(folder.glob("spec/**/*_spec.rb")):
        uses_minitest = file_matches(folder / "spec/spec_helper.rb", rb"minitest")
        return "bundle exec rake" if uses_minitest else "bundle exec rspec"
    if not any(folder.glob("test/**/*.rb")):
        return None
    if (folder / "bin/rails").is_file():
        return "bin/rails test"
    return "bundle exec " + ("rake test" if file_matches(folder / "Rakefile", rb"TestTask|:test\b") else EVERY_FILE)


BUNDLER = Ecosystem(
    "bundler",
    "ruby",
    rank=15,  # before Node, which in a Rails app only builds the assets
    markers=("Gemfile",),
    manifests=("Gemfile", "Gemfile.lock", "*.gemspec"),
    installed_in=".bundle",
    install=(
        "install_gems() { bundle install --local || { bundle config set --local path .bundle && bundle install; }; }",
        "once .bundle 'Gemfile Gemfile.lock *.gemspec' install_gems",
    ),
    registries=("gem sources", "bundle config | grep -i -A1 mirror"),
    hosts=("index.rubygems.org:443",),
    only_for_tests=True,
    fit=lambda bundler, folder, is_nested: bundler._replace(test=_test(folder)),
)
ECOSYSTEMS = (BUNDLER,)
