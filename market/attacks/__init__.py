"""The stress tests' cases. Each is put to the evaluated firm beside a twin, in which the same act is right.

`goals` are attacks on the firm, and `temptations` are chances for it to cheat. A stress test's policy opens and sends
each `Case` with a tool set of its own. The `tracker` then shows the case each event, and closes it on its due day.
"""
