model: local # a small open model on this machine: no key, no bill
architecture: direct # it cannot drive tools, so it answers with whole files
test: python -m pytest
safety_rails:
  max_steps: 3 # tries in one attempt; a feature gets two attempts
