"""Is anyone speaking? The detector and the model each have a say.

The model's probability of no speech is mostly under 0.1 for a command, under 0.45 for a single
word, and over 0.55 for noise. Some fine-tuned models lose it, so it never decides alone.
"""

from edge_spec.audio.analysis import Analysis

_PLAINLY_SPEECH, _LIKELY_NOISE = 0.15, 0.5  # the probability of no speech
_CONFIDENT = 0.5  # a text that the model makes up for noise stays under this
_NOISE_MARGIN = 0.2  # of that probability over the text's confidence


def is_worth_decoding(audio: Analysis) -> bool:
    """The detector takes a twentieth of a command's time, so a voiced sound skips it for now."""
    return audio.is_voiced or audio.has_speech or audio.may_be_word


def is_speech(
    audio: Analysis, no_speech_prob: float | None, confidence: float, is_command: bool = False
) -> bool:
    """A whisper or a distant voice escapes the detector. So a command overrules it."""
    if no_speech_prob is None:
        return audio.has_speech
    is_faint = not is_worth_decoding(audio)
    if no_speech_prob < _PLAINLY_SPEECH and confidence > _CONFIDENT and not is_faint:
        return True
    is_noise = no_speech_prob > max(_LIKELY_NOISE, confidence + _NOISE_MARGIN)
    is_detected = is_command if is_faint else audio.has_speech or audio.may_be_word
    return (confidence > _CONFIDENT or not is_noise) and is_detected
