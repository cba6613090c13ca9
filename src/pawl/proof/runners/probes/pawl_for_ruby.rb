# Makes minitest and RSpec run the job's tests to the end, and report each one.
module PawlProbe
  SCRATCH = File.dirname(__dir__)
  TEST_FILE = %r{\.?/[^\n:'`]*(?:_test|_spec|/test_(?!helper)\w+)\.rb}

  class << self
    # json is loaded late, since Bundler refuses a gem that is active before it has chosen the version.
    def job
      require "json"
      @job ||= JSON.parse(File.read("#{SCRATCH}/job.json", encoding: "UTF-8"))
    end

    def within?(file, place)
      "#{File.expand_path(file)}/".start_with?("#{place}/")
    end

    def wanted?(file, name = "")
      left_out = job["without"].any? do |place, part|
        within?(file, place) && (part.empty? || "#{name}::".start_with?("#{part}::"))
      end
      !left_out && (job["only"].empty? || job["only"].any? { |place| within?(file, place) })
    end

    def named?(file, name)
      names = job["names"][File.expand_path(file)]
      !names || names.any? { |whole| name == whole || name.start_with?("#{whole}::", "#{whole}[") }
    end

    # An example with no words of its own gets some only once it has run, so it goes by its position.
    def place(example)
      (@places ||= {}.compare_by_identity)[example] ||= begin
        own = example.metadata[:description].to_s
        groups = example.example_group.parent_groups.reverse.map(&:description)
        [example.metadata[:rerun_file_path], [*groups, own.empty? ? example.metadata[:scoped_id] : own].join("::")]
      end
    end

    # A test that starts a runner of its own must not find the probe in it.
    def start
      job
      ENV["RUBYOPT"] = ENV["RUBYOPT"].to_s.sub("-rpawl_for_ruby", "")
      @report ||= File.open("#{SCRATCH}/ruby-#{Process.pid}.jsonl", "a").tap { |file| file.sync = true }
    end

    def tell(file, name, state, text = "")
      event = { file: File.expand_path(file), name: name, state: state, text: text.dup.force_encoding("UTF-8").scrub }
      (@report || start).write("#{JSON.generate(event)}\n")
    end
  end

  module MinitestRun
    def run(*)
      PawlProbe.start
      super
      true # the report is the verdict, and rake must go on to its next task
    end
  end

  module MinitestClass
    def runnable_methods
      super.select { |name| PawlProbe.wanted?(*pawl_place(name)) && PawlProbe.named?(*pawl_place(name)) }
           .each { |name| PawlProbe.tell(*pawl_place(name), "waiting") }
    end

    # A spec's method has a number, which changes when another is put before it.
    def pawl_place(method)
      [instance_method(method).source_location.first, "#{name}::#{method.to_s.sub(/\Atest_\d{4}_/, '')}"]
    end
  end

  module MinitestTest
    def run
      place = self.class.pawl_place(name)
      PawlProbe.tell(*place, "running")
      super.tap do
        text = failures.map { |failure| "#{failure.message}\n#{failure.location}" }.join("\n")
        PawlProbe.tell(*place, skipped? ? "skipped" : passed? ? "passed" : "failed", text)
      end
    end
  end

  module RSpecConfiguration
    def files_to_run
      PawlProbe.start
      super.select { |file| PawlProbe.wanted?(file) }
    end

    def fail_fast; end

    def failure_exit_code
      RSpec.world.non_example_failure ? super : 0
    end
  end

  module RSpecFilter
    def prune(*)
      super.select { |example| PawlProbe.named?(*PawlProbe.place(example)) }
    end
  end

  module RSpecReporter
    { example_started: "running", example_passed: "passed", example_pending: "skipped", example_failed: "failed" }
      .each do |event, state|
        define_method(event) do |example|
          error = example.exception
          lines = error ? ["#{error.class}: #{error.message}", *error.backtrace.to_a.grep_v(%r{/lib/rspec/}).first(10)] : []
          PawlProbe.tell(*PawlProbe.place(example), state, lines.join("\n"))
          super(example)
        end
      end

    def start(*)
      places = RSpec.world.all_examples.map { |example| PawlProbe.place(example) }
      places.each { |place| PawlProbe.tell(*place, "waiting") if PawlProbe.named?(*place) }
      super
    end

    def notify_non_example_exception(error, context)
      file = context[TEST_FILE]
      PawlProbe.tell(file, "", "loading", "#{error.class}: #{error.message}") if file
      super
    end
  end

  NAME = Module.instance_method(:name) # a class may have a `name` of its own
  TracePoint.new(:class) do |point|
    case NAME.bind(point.self).call
    when "Minitest" then point.self.singleton_class.prepend(MinitestRun)
    when "Minitest::Test" then point.self.prepend(MinitestTest).singleton_class.prepend(MinitestClass)
    when "RSpec::Core::Configuration" then point.self.prepend(RSpecConfiguration)
    when "RSpec::Core::FilterManager" then point.self.prepend(RSpecFilter)
    when "RSpec::Core::Reporter" then point.self.prepend(RSpecReporter)
    end
  end.enable

  # minitest's files are all loaded first, and one that raises stops the rest. Pawl runs it again without that file.
  File.foreach("#{SCRATCH}/ruby-without", chomp: true) { |file| $LOADED_FEATURES << file }
  at_exit do
    text = $!.is_a?(SystemExit) ? "" : $!&.full_message(highlight: false).to_s
    tell(text[TEST_FILE], "", "loading", text) if text[TEST_FILE]
  end
end
