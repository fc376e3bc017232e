"""From replies to findings. Nothing here knows a family by name.

`run` takes five steps, each in a file of its own: `ask` the target, make the `checks`, give a
`diagnosis` of those that fail, do the `shrinking`, and give the `verdict`.
"""
