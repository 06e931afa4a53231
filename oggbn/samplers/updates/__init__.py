"""One function a conditional. docs/sampler.md derives them."""
