"""Run a target in a subprocess and talk to it, as docs/protocol.md describes.

In the suite's process, `session` asks, `protocol` and `_framing` read and write messages,
`_process` moves bytes, and `_failures` says why no message came. `_guardian` stands between the
suite and the target, and cleans up. In a Python target's process, `worker` starts `_serving`, which
uses `_loading`, `_values`, `_arrays` and `_forms`. `pool` starts the suite's own further processes.
"""
