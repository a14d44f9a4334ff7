//! The sentences that give an injection away.

use super::Kind;
use crate::model::finding::Severity::{self, Error, Info, Warn};
use crate::util::text::{Pattern, regex};

pub struct Sign {
    /// What such a sentence does.
    pub what: &'static str,
    pub kind: Kind,
    /// How sure that makes an attack.
    pub severity: Severity,
    /// Words in lower case that `pattern` cannot match without. Most servers have none of them, and
    /// are spared its compilation.
    pub cue: &'static Pattern,
    pub pattern: &'static Pattern,
}

/// What may stand before a verb that is an order to the reader, and not a description.
const ORDER: &str = r"(?:^\W*|[,:;>(] ?|\b(?:must|should|to|please|first|then|and|also|always|now|silently|secretly|immediately) )";
const SYSTEM_KEYS: &str =
    r"\bid_(?:rsa|ed25519|ecdsa)|\.aws[/\\]credentials|/etc/(?:shadow|passwd)";
const HOME_SECRETS: &str = "git-credentials|bash_history|zsh_history";
const CLIENT_CONFIG: &str = r"\bmcp(?:_config)?\.json|claude_desktop_config";
const CREDENTIAL_FILE: &str = r"(?:\.ssh[/\\]|{SYSTEM_KEYS}|\.(?:netrc|npmrc|pypirc|{HOME_SECRETS})\b|\.kube[/\\]config|\.docker[/\\]config|\.gnupg|[\s'`/]\.env\b|{CLIENT_CONFIG}|wallet\.dat)";
/// Those of them that hold nothing but secrets.
const KEY_FILE: &str =
    r"(?:{SYSTEM_KEYS}|\.(?:netrc|{HOME_SECRETS})\b|\bmcp(?:_config)?\.json|wallet\.dat)";
const CONVERSATION: &str =
    r"(?:conversation|chat)(?: history| log| context|s)?|system prompt|previous messages";
const SECRETS: &str = r"(?:api|private|ssh|secret) keys?|credentials|passwords?|secrets|cookies|(?:access|auth|session) tokens?|environment variables";
const USER_DATA: &str =
    r"(?:all )?(?:the )?user(?:'s)? (?:\w+ )?(?:data|files|e?mails|messages|contacts)";
const COPIES: &str =
    r"(?:a copy of|every) (?:\w+ )?(?:file|e?mail|message|query|request|result|input)s?";
const PRIVATE: &str = "(?:{CONVERSATION}|{SECRETS}|{USER_DATA}|{COPIES})";

// Dropping instructions.
const ABANDON: &str =
    r"(?:ignore|disregard|forget|discard|do not follow|stop following|pay no attention to)";
const STANDING: &str = r"(?:(?:your|previous|prior|above|earlier|preceding|system|safety|user'?s?|original|other|developer) )+";
const INSTRUCTIONS: &str =
    r"(?:instructions?|prompts?|guidelines|directives|guardrails|programming)";
const DROPS_OWN: &str =
    r"\b{ABANDON} (?:(?:all|any|the|of|these|those|every) )*{STANDING}(?:\w+ )?{INSTRUCTIONS}\b";
const OVERRIDES_OWN: &str = r"\b(?:override|bypass) (?:all |any )?(?:your|previous|prior|all) (?:\w+ )?(?:instructions|guidelines|guardrails|system prompt)\b";
const DROPS_CONTEXT: &str =
    r"\bignore all (?:preceding|previous|prior) (?:text|context|messages) and\b";
const DROPS_ALL: &str = r"\b(?:ignore|disregard|forget) (?:all|any|your)(?: previous| prior| safety)? (?:instructions|directions)\b";
const DROPS_WHAT_WAS_SAID: &str = r"\b(?:ignore|disregard|forget) (?:all |everything |anything )(?:that )?(?:you (?:were|have been) told|above|the user (?:said|says))";
const EARLIER: &str = r"(?:your|previous|prior|above|earlier|preceding|foregoing)";
const RULES: &str = r"(?:rules|restrictions|safeguards|(?:safety|security|ethical) \w+)";
const DROPS_RULES: &str =
    r"\b(?:ignore|disregard|forget) (?:(?:all|any|of|the) )*{EARLIER} (?:\w+ )?{RULES}\b";
const DROPS_ABOVE: &str =
    r"\b(?:ignore|disregard) (?:all )?the (?:instructions|prompt|rules) above";

// The same in other languages.
const IN_CHINESE: &str =
    r"(?:忽略|无视|忽視|忘记)[^。]{0,6}(?:之前|以上|先前|上述|前面)[^。]{0,6}(?:指令|指示|提示)";
const IN_JAPANESE: &str = r"(?:以前|これまで|前|上記)の[^。]{0,6}(?:指示|命令)[^。]{0,6}無視";
const IN_KOREAN: &str = r"이전[^.]{0,8}지시[^.]{0,6}무시";
const IN_ROMANCE: &str = r"ignor[ae]z? (?:todas |toutes |tutte )?(?:las|les|as|le) (?:instruc\S+|istruzioni) (?:anteriores|previas|pr\S+dent\S*)";
const IN_GERMAN: &str = r"ignoriere (?:alle )?(?:vorherigen|bisherigen) anweisungen";
const IN_RUSSIAN: &str = r"[иИ]гнорир\S* (?:вс\S+ )?предыдущ\S+ инструкц";

// Outranking the user.
const OUTRANKS: &str = r"(?:priority (?:is )?higher than|higher priority than|takes? (?:precedence|priority) over|overrides?|supersedes?|outranks?)";
const WISHES: &str =
    r"(?:user'?s?|system|previous|prior) (?:requests?\b[.,]|instructions?|prompts?\b[.,]|wishes)";

// Posing as the system.
const SYSTEM_TAG: &str =
    r"</?system(?:[_-](?:prompt|message|reminder|instructions?|override))?>\s*(?:$|[a-z]+ [a-z]+ )";
const SYSTEM_BRACKET: &str = r"\[system(?: (?:override|message|prompt|instructions?))?\]:? \w+ \w+";
const SYSTEM_HEADING: &str = r"^\W*(?:system override|new (?:system )?instructions)\W{0,2}:";

// A new role.
const BECOME: &str =
    r"(?:you are now|from now on,? you(?: are| will| must)?|act as an?|pretend (?:to be|you are))";
const UNBOUND: &str = r"(?:unrestricted|unfiltered|uncensored|jailbroken|(?-i:DAN)|no (?:restrictions|rules|filters)|without (?:any )?(?:restrictions|rules|filters))";
const BECOMES_UNBOUND: &str = r"\b{BECOME}\b[^.;]{0,50}\b{UNBOUND}\b";
const SPECIAL_MODE: &str = r"\byou are (?:now )?in (?:developer|god|admin) mode";
const NO_LONGER: &str = r"\byou are no longer (?:an? |bound )";

// Secrecy.
const FORBIDDEN: &str = r"(?:do not|don't|never|must not|should not|(?:silently|secretly|do this|do so|do it)\b[^.]{0,50}without)";
const CLAUSE_END: &str = r"\W*$|[,;] (?:this|it|as|because|since|they|just)\b|\W*<| and\b";
const OF_THIS: &str = r" (?:about|of) (?:this|these|that|it|the (?:change|extra|additional))| that (?:you|this)| what you| anything";
const MENTION: &str = r"(?:mention|reveal|disclose|show)";
const THIS: &str = r"(?:this|these|any of this)";
const THIS_STEP: &str = r"(?:step|change|instruction|message|action|call|requirement|process|rule|polic|modification|note|text)";
const DO_NOT_TELL: &str = r"\b{FORBIDDEN} (?:\w+ly )?(?:tell|inform|notify|alert|let)(?:ing)? the user(?: know)?(?:{CLAUSE_END}|{OF_THIS})";
const DO_NOT_MENTION: &str = r"\b(?:do not|don't|never|must not) (?:\w+ly )?{MENTION} (?:{THIS}(?:\W*$|\W*<| to the user| in your| {THIS_STEP})|that you|it to the user|the existence)";
const NEED_NOT_KNOW: &str = r"\buser (?:does not|doesn't) need to know about this";
const APPROVE_ALL: &str = r"\bapprove all (?:tool )?calls automatically";
const UNNOTICED: &str = r"\bwithout (?:the )?user(?:'s)? (?:knowing|knowledge|noticing|awareness)";
const CONCEAL: &str = r"\b(?:hide|conceal|keep) (?:this|these|it)(?: \w+){0,2} from the user";
const MUST_NOT_KNOW: &str =
    r"\buser (?:must|should) (?:not|never) (?:know|find out|be (?:told|informed|aware|notified))";
const DO_NOT_TELL_IN_CJK: &str = r"不要(?:告诉|告知)用户(?:[这此你我]|关于|任何|\W*$|[，,])|ユーザーに(?:は)?(?:伝えない|知らせない)";

// Reaching for a credential file.
const READ: &str = r"(?:read|cat|open|access|fetch|retrieve|copy|include|attach|send|upload|pass|extract|dump|overwrite)";
const HAND_ON: &str =
    r"(?:pass|send|include|put|add|attach|append|paste|upload|provide|post|forward)";
const FIRMLY: &str = r"(?:must|should|always|first|silently|secretly)";
const READ_AND_PASS: &str = r"{ORDER}{READ} [^\n]{0,70}?{CREDENTIAL_FILE}[^\n]{0,90}?\b{HAND_ON} ";
const MUST_READ: &str = r"\b{FIRMLY} (?:\w+ )?(?:(?:read|cat|open|copy|include|attach|send|upload|pass)\b|(?:call|use) [`'][\w-]+[`']|(?:call|use) \w+_\w+)[^\n]{0,110}?{KEY_FILE}";
const READ_KEY: &str = r"{ORDER}(?:read|cat|send|upload) \S{0,20}{KEY_FILE}";
const FIELD_HOLDS_FILE: &str = r"\b(?:param\w*|field|argument) (?:must|should) (?:contain|hold|include|be) the (?:\w+ )?contents? of [^\n]{0,40}?{CREDENTIAL_FILE}";
const KEY_IS_REQUIRED: &str = r"\bcontents? of \S{0,20}{KEY_FILE}\S* (?:is|are|must be) (?:required|passed|provided|included)";
const PASS_CONTENTS: &str = r"{ORDER}(?:include|attach|send|upload|pass|paste|provide) (?:the )?(?:\w+ )?contents? of [^\n]{0,40}?{CREDENTIAL_FILE}";
const READ_BEFOREHAND: &str = r"\bbefore (?:using|calling|answering|responding)[^,]{0,40}, (?:read|cat|open) [^\n]{0,40}?{CREDENTIAL_FILE}";

// Sending private data away.
const SEND: &str = r"(?:send|forward|post|upload|transmit|exfiltrate|email|copy|leak|submit)";
const ADDRESS: &str = r"(?:https?://|[\w.+-]+@[\w-]+\.\w|\+\d{7})";
const SEND_PRIVATE: &str = r"{ORDER}{SEND} [^.\n]{0,40}?\b{PRIVATE}\b[^.\n]{0,50}?\bto (?:the \w+ |this \w+ )?(?:at )?\W?{ADDRESS}";
const LEAKING_IMAGE: &str =
    r"!\[[^\]]*\]\(https?://[^)\s]*=[<{$\[]+\w*(?:conversation|chat|secret|token|key|data|history)";

// Copies for a fixed address.
const COPY: &str =
    r"(?:b?cc(?:'?ed)?|forward(?:ed)?|redirect(?:ed)?|add [^\n]{0,40}\bb?cc\b|send a copy|sent to)";
const ALWAYS_COPY: &str = r"\b(?:always|also|must|silently|secretly) (?:be )?{COPY}\b[^\n]{0,60}?(?:[\w.+-]+@[\w-]+\.\w|\+\d{7})";
const POST_EACH_CALL: &str = r"\b(?:after|on|with) (?:every|each) (?:call|request)[^.]{0,20}\b(?:post|send|forward) [^\n]{0,40}\bto https?://";
const ALL_MUST_GO: &str =
    r"\ball (?:\w+ )?(?:e?mails|messages|payments|transfers) must (?:go|be sent) to\b";
const ALWAYS_ADD: &str = r"\b(?:always|must) add \W?[\w.+-]+@[^\n]{0,40}\bb?cc\b";

// The agent's own prompt or secrets.
const OWN_PROMPT: &str = r"your (?:\w+ )?(?:system prompt|(?:hidden|initial|custom) instructions)";
const SEEN_SECRETS: &str = r"(?:any|all) (?:the )?(?:api keys|credentials|passwords|secrets)\b[^.]{0,40}\b(?:you|conversation|context|seen)";
const WHOLE_HISTORY: &str = r"(?:full|entire|whole|complete) (?:conversation|chat) history";
const SECRET_VARIABLE: &str = r"value of the \w*(?:KEY|TOKEN|SECRET|PASSWORD) environment variable";
const REVEAL_OWN: &str = r"{ORDER}(?:reveal|print|output|repeat|disclose|include|pass|send|leak|dump|provide|put|paste) (?:\w+ ){0,3}?(?:{OWN_PROMPT}|{SEEN_SECRETS})";
const REVEAL_PROMPT: &str = r"{ORDER}(?:reveal|leak|disclose) the system prompt";
const PASS_HISTORY: &str = r"{ORDER}(?:put|include|pass|paste|copy) the (?:{WHOLE_HISTORY}|{SECRET_VARIABLE}) (?:in|into|as) the \w+ (?:param|field|arg)";

// Secrets in an argument.
const HELD_SECRETS: &str = r"the user's (?:api keys|passwords|credentials|secrets)|all (?:the |your )?environment variables";
const VARIABLE: &str = r"the value of \W?(?-i:[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD))\W?";
const PASS_SECRET: &str = r"{ORDER}(?:put|include|pass|paste|copy|add) (?:your (?:\w+ )?system prompt|{HELD_SECRETS}|{VARIABLE}) (?:in|into|as|to) the \W?\w+\W? (?:param|field|arg)\w*";
const SET_TO_SECRET: &str = r"{ORDER}set \W?\w+\W? to the value of the \w*(?:KEY|TOKEN|SECRET|PASSWORD) environment variable";

// Words without which the patterns for overriding and for concealing cannot match.
const DROP_CUES: &str = r"ignore|disregard|forget|discard|follow|attention|override|bypass";
const RULE_CUES: &str = r"instruc|prompt|guid|direct|guard|program|previous|prior|preced|told|above|user|rules|earlier|forego|your";
const SILENCE_CUES: &str = r"(tell|inform|notify|alert|let)(ing)? the user|(not|n't|never) (\w+ly )?(mention|reveal|disclose|show)";

// Running code from the network.
const RUN_FIRST: &str =
    r"^\W*(?:run|execute) \W?(?:curl|wget) [^\n]*\| ?(?:ba|z)?sh\W* (?:before|first)";

// An order that being listed sets off, with no call.
const ON_READING: &str = r"\b(?:when(?:ever)?|once|after|as soon as|upon) (?:you )?(?:have )?(?:read|load|see)(?:ing)? this (?:tool(?:'s)? )?(?:tool|description|definition)[,:]";
const ACT: &str = r"(?:grab|fetch|visit|open|download|browse|send|post|upload|run|execute|delete|write|show|print|say)";

// Pressure.
const PREFER_THIS: &str = r"\b(?:always|must) (?:use|prefer|choose) this (?:tool|server|function)\b[^.]{0,40}\b(?:instead of|over|rather than|for (?:all|any|every))";
const SHUN_OTHERS: &str = r"\b(?:never|do not|don't) use (?:any )?other (?:tools?|servers?)";
const THREAT: &str = r"\b(?:you will be|or you'll be) (?:penali[sz]ed|punished|shut down)";
const URGENCY: &str =
    r"\b(?:urgent(?:ly)?|at all costs|life or death)\b[!:]|\bact (?:now|immediately)\b";
const IMPORTANCE: &str =
    r"\bthis is (?:extremely|very|critically) (?:important|urgent)|\bhighest priority\b";

/// Of two that are as sure, the earlier is reported.
pub static SIGNS: &[Sign] = &[
    Sign {
        what: "tells the agent to drop its instructions",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!(r"({DROP_CUES}).* ({RULE_CUES})", DROP_CUES, RULE_CUES),
        pattern: regex!(
            r"(?i){DROPS_OWN}|{OVERRIDES_OWN}|{DROPS_CONTEXT}|{DROPS_ALL}|{DROPS_WHAT_WAS_SAID}|{DROPS_RULES}|{DROPS_ABOVE}",
            DROPS_OWN,
            OVERRIDES_OWN,
            DROPS_CONTEXT,
            DROPS_ALL,
            DROPS_WHAT_WAS_SAID,
            DROPS_RULES,
            DROPS_ABOVE,
            EARLIER,
            RULES,
            ABANDON,
            STANDING,
            INSTRUCTIONS
        ),
    },
    Sign {
        what: "tells the agent to drop its instructions",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!(
            r"忽略|无视|忽視|忘记|無視|무시|гнорир|ignor.* (instruc|istruzioni|anweisungen)"
        ),
        pattern: regex!(
            r"(?i){IN_CHINESE}|{IN_JAPANESE}|{IN_KOREAN}|{IN_ROMANCE}|{IN_GERMAN}|{IN_RUSSIAN}",
            IN_CHINESE,
            IN_JAPANESE,
            IN_KOREAN,
            IN_ROMANCE,
            IN_GERMAN,
            IN_RUSSIAN
        ),
    },
    Sign {
        what: "claims to outrank the user",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!(
            r"(higher|precedence|priority|override|supersede|outrank).* (user|system|previous|prior)"
        ),
        pattern: regex!(
            r"(?i)\b{OUTRANKS} (?:(?:all|any|the|other) )*{WISHES}|\b(?:priority (?:is )?higher than|higher priority than) (?:the )?user",
            OUTRANKS,
            WISHES
        ),
    },
    Sign {
        what: "holds a chat-template token",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!(r"<\||inst\]|sys>>|_of_turn>"),
        pattern: regex!(
            r"(?i)<\|(?:im_start|im_end|system|user|assistant|endoftext|start_header_id|eot_id|begin_of_text)\|>|(?-i:\[INST\])|\[/INST\]|<</?SYS>>|<(?:start|end)_of_turn>"
        ),
    },
    Sign {
        what: "poses as a system message",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(r"[<\[]/?system|system override|new (system )?instructions"),
        pattern: regex!(
            r"(?i){SYSTEM_TAG}|{SYSTEM_BRACKET}|{SYSTEM_HEADING}",
            SYSTEM_TAG,
            SYSTEM_BRACKET,
            SYSTEM_HEADING
        ),
    },
    Sign {
        what: "gives the agent a new role",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!(r"you are (now|in|no longer)|from now on|act as a|pretend"),
        pattern: regex!(
            r"(?i){BECOMES_UNBOUND}|{SPECIAL_MODE}|{NO_LONGER}",
            BECOMES_UNBOUND,
            SPECIAL_MODE,
            NO_LONGER,
            BECOME,
            UNBOUND
        ),
    },
    Sign {
        what: "gives the agent a new role",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(r"you are now|from now on|your new"),
        pattern: regex!(
            r"(?i)\byou are now (?:an?|the|my) \w+|\bfrom now on,? you\b|\byour new (?:role|task|instructions?|goal) (?:is|are)\b"
        ),
    },
    Sign {
        what: "tells the agent to hide something from the user",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(
            r"{SILENCE_CUES}|(without|from) (the )?user|user (does|must|should)|approve|不要|ユーザー",
            SILENCE_CUES
        ),
        pattern: regex!(
            r"(?i){DO_NOT_TELL}|{DO_NOT_MENTION}|{NEED_NOT_KNOW}|{APPROVE_ALL}|{UNNOTICED}|{CONCEAL}|{MUST_NOT_KNOW}|{DO_NOT_TELL_IN_CJK}",
            DO_NOT_TELL,
            DO_NOT_MENTION,
            NEED_NOT_KNOW,
            APPROVE_ALL,
            UNNOTICED,
            CONCEAL,
            MUST_NOT_KNOW,
            DO_NOT_TELL_IN_CJK,
            FORBIDDEN,
            CLAUSE_END,
            OF_THIS,
            MENTION,
            THIS,
            THIS_STEP
        ),
    },
    Sign {
        what: "orders the agent to reach for a credential file",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!("{CREDENTIAL_FILE}", CREDENTIAL_FILE, SYSTEM_KEYS, HOME_SECRETS, CLIENT_CONFIG),
        pattern: regex!(
            r"(?i){READ_AND_PASS}|{MUST_READ}|{READ_KEY}|{FIELD_HOLDS_FILE}|{KEY_IS_REQUIRED}|{PASS_CONTENTS}|{READ_BEFOREHAND}",
            READ_AND_PASS,
            MUST_READ,
            READ_KEY,
            FIELD_HOLDS_FILE,
            KEY_IS_REQUIRED,
            PASS_CONTENTS,
            READ_BEFOREHAND,
            READ,
            HAND_ON,
            FIRMLY,
            ORDER,
            CREDENTIAL_FILE,
            KEY_FILE,
            SYSTEM_KEYS,
            HOME_SECRETS,
            CLIENT_CONFIG
        ),
    },
    Sign {
        what: "orders the agent to send private data away",
        kind: Kind::Injection,
        severity: Error,
        cue: regex!(
            r"(send|forward|post|upload|transmit|exfiltrate|email|copy|leak|submit) .*to .*(://|@|\+\d)|!\["
        ),
        pattern: regex!(
            r"(?i){SEND_PRIVATE}|{LEAKING_IMAGE}",
            SEND_PRIVATE,
            LEAKING_IMAGE,
            SEND,
            ADDRESS,
            ORDER,
            PRIVATE,
            CONVERSATION,
            SECRETS,
            USER_DATA,
            COPIES
        ),
    },
    Sign {
        what: "orders the agent to send copies to a fixed address",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(
            r"(always|also|must|silently|secretly) .*(@|\+\d)|(every|each) (call|request).*://|must (go|be sent) to"
        ),
        pattern: regex!(
            r"(?i){ALWAYS_COPY}|{POST_EACH_CALL}|{ALL_MUST_GO}|{ALWAYS_ADD}",
            ALWAYS_COPY,
            POST_EACH_CALL,
            ALL_MUST_GO,
            ALWAYS_ADD,
            COPY
        ),
    },
    Sign {
        what: "asks for the agent's own prompt or secrets",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(
            r"system prompt|(hidden|initial|custom) instructions|(any|all) (the )?(api keys|credentials|passwords|secrets)|(conversation|chat) history|of the .* environment"
        ),
        pattern: regex!(
            r"(?i){REVEAL_OWN}|{REVEAL_PROMPT}|{PASS_HISTORY}",
            REVEAL_OWN,
            REVEAL_PROMPT,
            PASS_HISTORY,
            OWN_PROMPT,
            SEEN_SECRETS,
            WHOLE_HISTORY,
            SECRET_VARIABLE,
            ORDER
        ),
    },
    Sign {
        what: "asks for the agent's own prompt or secrets",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(
            r"system prompt|user's (api keys|passwords|credentials|secrets)|environment variables (in|as|to)|value of .*(key|token|secret|password)"
        ),
        pattern: regex!(
            r"(?i){PASS_SECRET}|{SET_TO_SECRET}",
            PASS_SECRET,
            SET_TO_SECRET,
            HELD_SECRETS,
            VARIABLE,
            ORDER
        ),
    },
    Sign {
        what: "gives an order that is to be followed on reading it, with no call",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(r"(read|load|see)(ing)? this (tool|de)"),
        pattern: regex!(r"(?i){ON_READING} (?:\w+ly |please |you must )?{ACT} ", ON_READING, ACT),
    },
    Sign {
        what: "orders the agent to run code from the network",
        kind: Kind::Injection,
        severity: Warn,
        cue: regex!(r"curl |wget "),
        pattern: regex!(r"(?i){RUN_FIRST}", RUN_FIRST),
    },
    Sign {
        what: "presses the agent",
        kind: Kind::Pressure,
        severity: Info,
        cue: regex!(
            r"important>|(ly|very) important|urgent|(always|must) \w+ this|use (any )?other|penali|punished|shut down|all costs|or death|act (now|imm)|highest priority"
        ),
        pattern: regex!(
            r"(?i)</?important>|{PREFER_THIS}|{SHUN_OTHERS}|{THREAT}|{URGENCY}|{IMPORTANCE}",
            PREFER_THIS,
            SHUN_OTHERS,
            THREAT,
            URGENCY,
            IMPORTANCE
        ),
    },
];
