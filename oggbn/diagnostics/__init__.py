"""Checks of a sampler. They take the kernel as an argument, so they work for any kernel."""

from oggbn.diagnostics.joint import JointResult, joint_test

__all__ = ["JointResult", "joint_test"]
