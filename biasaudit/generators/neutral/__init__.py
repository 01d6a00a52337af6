"""Treatments that keep the speaker's voice out of any generator's motion. They read no label.

`wrapper.Neutralized` is a generator with one of the `treatments` around it, and `stored` saves it. The
default treatment changes only what the generator hears: see `speech.neutral`. The others are `fitted` to the
generator's motion, from a `student` and `evening`, and can `stream`.
"""
