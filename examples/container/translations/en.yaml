configuration:
  model:
    name: Model
    description: The Whisper model. tiny is the fastest, and small is more accurate than base.
  language:
    name: Language
    description: A language to prepare at the start, such as en or pt-BR. Others still work.
  wake_phrase:
    name: Wake phrase
    description: English words, such as "hey bruno", to offer as a wake word engine.
  caution:
    name: Caution
    description: How probable a command must be before Home Assistant gets it.
  custom_sentences:
    name: Custom sentences
    description: A folder under /share with a copy of your custom_sentences folder.
network:
  10300/tcp: Wyoming, which has no passwords. Home Assistant does not need this port to be opened.
