"""The neutral voice: any speaker's words, timing and loudness, resynthesized in one and the same voice.

`vocoder` takes speech apart and puts it together. `speaker` estimates how a voice differs from the
`reference`, and `conversion` removes that difference. No label is read, and no group is guessed.
"""
