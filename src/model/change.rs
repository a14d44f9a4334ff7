//! The kinds of change to a server's contract and to its behaviour.

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    ToolRemoved,
    ToolRenamed,
    ToolAdded,
    DescriptionChanged,
    AnnotationsChanged,
    NoLongerReadOnly,
    TaskRequired,
    ParameterRemoved,
    ParameterRenamed,
    ParameterAdded,
    NewlyRequired,
    NoLongerRequired,
    DefaultChanged,
    TypeNarrowed,
    TypeWidened,
    EnumNarrowed,
    EnumWidened,
    BoundNarrowed,
    BoundWidened,
    ExtraPropertiesRefused,
    OutputRemoved,
    OutputRenamed,
    OutputAdded,
    OutputWidened,
    OutputNarrowed,
    ResultFieldRemoved,
    RequestChanged,
    ResultChanged,
    EffectsChanged,
    PromptRemoved,
    PromptRenamed,
    PromptAdded,
    ResourceRemoved,
    ResourceMoved,
    ResourceAdded,
    ResourceTemplateRemoved,
    ResourceTemplateAdded,
    TemplateVariableRenamed,
    InstructionsChanged,
}

const BREAKING: bool = true;
const COMPATIBLE: bool = false;

impl ChangeKind {
    pub fn id(self) -> &'static str {
        self.into()
    }

    /// Whether a call that worked, or code that read a result, can now fail.
    pub fn is_breaking(self) -> bool {
        self.row().0
    }

    pub fn meaning(self) -> &'static str {
        self.row().1
    }

    fn row(self) -> (bool, &'static str) {
        match self {
            Self::ToolRemoved => (BREAKING, "A tool is gone."),
            Self::ToolRenamed => (BREAKING, "A tool has another name."),
            Self::ToolAdded => (COMPATIBLE, "A tool is new."),
            Self::DescriptionChanged => {
                (COMPATIBLE, "The description of a tool, a parameter or a field has other words.")
            }
            Self::AnnotationsChanged => {
                (COMPATIBLE, "One of a tool's annotations has another value.")
            }
            Self::NoLongerReadOnly => (
                BREAKING,
                "A tool lost `readOnlyHint`, so clients now ask before each call or withhold it.",
            ),
            Self::TaskRequired => (BREAKING, "A tool now runs only as a task."),
            Self::ParameterRemoved => (BREAKING, "A parameter is gone."),
            Self::ParameterRenamed => (BREAKING, "A parameter has another name."),
            Self::ParameterAdded => (COMPATIBLE, "An optional parameter is new."),
            Self::NewlyRequired => {
                (BREAKING, "A call must now give a parameter that it could leave out.")
            }
            Self::NoLongerRequired => (COMPATIBLE, "A parameter became optional."),
            Self::DefaultChanged => {
                (COMPATIBLE, "A parameter gained, lost or changed its default.")
            }
            Self::TypeNarrowed => {
                (BREAKING, "A parameter no longer takes one of its types or variants.")
            }
            Self::TypeWidened => (COMPATIBLE, "A parameter takes another type as well."),
            Self::EnumNarrowed => (BREAKING, "A parameter no longer takes one of its values."),
            Self::EnumWidened => (COMPATIBLE, "A parameter takes more values."),
            Self::BoundNarrowed => (BREAKING, "A limit, pattern, format or condition allows less."),
            Self::BoundWidened => {
                (COMPATIBLE, "A limit, pattern, format or condition allows more.")
            }
            Self::ExtraPropertiesRefused => (
                COMPATIBLE,
                "An object refuses undeclared properties. This is breaking if it invited them.",
            ),
            Self::OutputRemoved => (BREAKING, "An output schema, or a field of it, is gone."),
            Self::OutputRenamed => (BREAKING, "A field of the output has another name."),
            Self::OutputAdded => (COMPATIBLE, "An output schema, or a field of it, is new."),
            Self::OutputWidened => (
                BREAKING,
                "The output may hold values that it could not, or lack a field that it always had.",
            ),
            Self::OutputNarrowed => (COMPATIBLE, "The output holds fewer kinds of value."),
            Self::ResultFieldRemoved => (
                COMPATIBLE,
                "A result lacks a field that it had. The data may be the cause, so this fails nothing.",
            ),
            Self::RequestChanged => (
                COMPATIBLE,
                "A call sends another request. This is breaking if an argument is dropped, or a read now writes.",
            ),
            Self::ResultChanged => (
                COMPATIBLE,
                "A call gets another result. This is breaking if a field or every item is gone, or the call now fails.",
            ),
            Self::EffectsChanged => (
                COMPATIBLE,
                "A call writes other files or other content. This is breaking if content is lost.",
            ),
            Self::PromptRemoved => (BREAKING, "A prompt is gone."),
            Self::PromptRenamed => (BREAKING, "A prompt has another name."),
            Self::PromptAdded => (COMPATIBLE, "A prompt is new."),
            Self::ResourceRemoved => (
                BREAKING,
                "A resource is gone. This is not breaking if it looks like data that comes and goes.",
            ),
            Self::ResourceMoved => {
                (BREAKING, "A resource or a resource template has another address.")
            }
            Self::ResourceAdded => (COMPATIBLE, "A resource is new."),
            Self::ResourceTemplateRemoved => (BREAKING, "A resource template is gone."),
            Self::ResourceTemplateAdded => (COMPATIBLE, "A resource template is new."),
            Self::TemplateVariableRenamed => {
                (COMPATIBLE, "A template's variable has another name. Its addresses are the same.")
            }
            Self::InstructionsChanged => {
                (COMPATIBLE, "The server's instructions have other words.")
            }
        }
    }
}
