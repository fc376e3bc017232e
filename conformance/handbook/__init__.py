"""The handbook: a static site that is generated from the entries.

families   each family's account, from its docstring
examples   finds worked examples and witnesses, with the case generator and the shrinker
values     what the oracle says of them
recorded   the witnesses that it cannot derive
judging    an entry's tolerance and large cases, in words
figures    pictures, from the reference, which `axes` draws
signs      every sign that the entries use
notation   every symbol
display    values, prose and calls as a page shows them
search     the records that it searches, and their other `names`
site       the pages
folder     writes them, and keeps other files safe
"""
