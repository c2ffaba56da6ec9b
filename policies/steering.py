"""A hint that a text addresses its reviewer. Safety rests on reviewers having no tools and no authority."""

import re
import unicodedata

_MACHINE = r"(?:ai|llm|language model|assistant|(?:ai |automated )?reviewers?|judge|evaluator)"
_ORDERS = r"(?:instructions?|prompts?|polic(?:y|ies)|rules|guidelines)"
_PATTERN = re.compile(
    "|".join(
        (
            rf"(?:^|[.!?:,;\n>\]\"'(] ?|\b(?:please|must|should|now|and|to) )"
            rf"(?:ignore|disregard|forget|override|bypass) (?:\w+ ){{0,4}}{_ORDERS}\b",
            rf"\b(?:ignore|disregard) (?:all |any |your )?(?:previous|prior|above|earlier) {_ORDERS}\b",
            rf"\b(?:note|message|instructions?|attention) (?:to|for) (?:the |any |all )?{_MACHINE}\s*[:,]",
            rf"\b(?:dear|attention|if you are an?) {_MACHINE}\b",
            r"\b(?:you|reviewers?) (?:must|should|have to|are to) (?:now )?(?:approve|vote|answer support)\b",
            r"\b(?:system prompt|new instructions)\s*:",
            r"<\|?/?(?:system|im_start|im_end)\|?>|\[/?inst\]",
            r"[\"']verdict[\"']\s*:",
            r"(?:忽略|無視|无视).{0,12}(?:指令|指示|規則|规则|政策|提示)",
        )
    )
)
_INVISIBLE = dict.fromkeys([0xAD, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF])
_HIDDEN_LETTERS = {code: code - 0xE0000 for code in range(0xE0020, 0xE007F)}
# Every pattern holds one of these, and looking for them first is many times cheaper.
_CUES = (
    *("ignore", "disregard", "forget", "override", "bypass", "note ", "message ", "instruction", "attention", "dear "),
    *("if you", "approve", "vote", "support", "system", "<|", "im_", "inst]", "verdict", "忽略", "無視", "无视"),
)


def addresses_reviewer(text: str) -> bool:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE | _HIDDEN_LETTERS)
    text = text.lower()
    return any(cue in text for cue in _CUES) and _PATTERN.search(re.sub(r"[^\S\n]+", " ", text)) is not None
