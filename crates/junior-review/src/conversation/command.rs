//! Parses the commands and questions that people address to junior in pull-request comments.

use pulldown_cmark::{Event, Parser, Tag};

const PREFIX: &str = "/junior";

/// The reply to `/junior help`.
pub const HELP: &str = "\
Reply to a finding, mention me, or start a comment with `/junior`, and I answer from the code. \
People with write access can also give these commands:

| Command | Does |
|---|---|
| `/junior review` | Reviews the whole pull request again |
| `/junior review thorough` | The same, with a second pass that looks for more faults |
| `/junior dismiss REASON` | In a finding's thread: stops that finding from counting |
| `/junior fix` | Proposes a fix for this thread's finding, or elsewhere for all that are open |
| `/junior tour` | Posts a guided tour of the change |
| `/junior describe` | Proposes a title and a description |
| `/junior pause` | Stops the reviews of new pushes |
| `/junior resume` | Starts them again |

To name a finding from anywhere, put its id after `dismiss` or `fix`.";

/// What a comment that is addressed to junior asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommentCommand {
    /// Anything that is no command. It gets an answer from the code.
    Question,
    Review,
    ReviewThorough,
    /// With the rest of the comment: the reason, perhaps after a finding's id.
    Dismiss(String),
    /// With the id of a finding, if one is named.
    Fix(Option<String>),
    Tour,
    Describe,
    Pause,
    Resume,
    Help,
}

impl CommentCommand {
    /// Parses a comment. `None` if it neither starts with `/junior` nor has one of the `mentions`,
    /// such as `@review-bot`. A command must come first, after any quoted lines and the mention or
    /// `/junior`.
    pub fn parse(comment: &str, mentions: &[String]) -> Option<Self> {
        let text = after_quotes(comment);
        let after_mention = mentions.iter().filter_map(|it| after_word(text, it));
        let after_mention = after_mention.min_by_key(|rest| rest.len()).map(after_separator);
        match (after_word(after_mention.unwrap_or(text), PREFIX), after_mention) {
            (Some(rest), _) => Some(Self::named(after_separator(rest), true)),
            (None, Some("")) => Some(Self::Question),
            (None, Some(rest)) => Some(Self::named(rest, false)),
            (None, None) => has_mention(comment, mentions).then_some(Self::Question),
        }
    }

    /// The command as a person types it after `/junior`, or `question`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Review => "review",
            Self::ReviewThorough => "review thorough",
            Self::Dismiss(_) => "dismiss",
            Self::Fix(_) => "fix",
            Self::Tour => "tour",
            Self::Describe => "describe",
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Help => "help",
        }
    }

    /// Whether only a person with write access may ask for this.
    pub fn needs_write_access(&self) -> bool {
        !matches!(self, Self::Question | Self::Help)
    }

    /// Parses the text after the mention or `/junior`. A command word that is followed by a
    /// sentence is a question, as in "describe how the cache works".
    fn named(text: &str, has_prefix: bool) -> Self {
        const FILLERS: [&str; 6] = ["please", "again", "now", "this", "it", "thanks"];
        if let Some(reason) = after_word(text, "dismiss").filter(|it| !it.starts_with('(')) {
            return Self::Dismiss(after_separator(reason).trim_end().to_owned());
        }
        let line = text.lines().next().unwrap_or_default().to_lowercase();
        let words = line.split_whitespace().map(|it| it.trim_matches(['.', ',', '!', '`']));
        let words: Vec<&str> = words.filter(|it| !it.is_empty() && !FILLERS.contains(it)).collect();
        let is_id = |word: &str| word.len() >= 4 && word.chars().any(|c| c.is_ascii_digit());
        match words[..] {
            ["review"] => Self::Review,
            ["review", "thorough" | "thoroughly" | "--thorough"] => Self::ReviewThorough,
            ["fix"] => Self::Fix(None),
            ["fix", id] if is_id(id) || id.chars().all(|c| c.is_ascii_hexdigit()) => {
                Self::Fix(Some(id.to_owned()))
            }
            ["tour"] => Self::Tour,
            ["describe"] => Self::Describe,
            ["pause", ..] if has_prefix || words.len() == 1 => Self::Pause,
            ["resume", ..] if has_prefix || words.len() == 1 => Self::Resume,
            ["help"] => Self::Help,
            _ if text.trim().is_empty() => Self::Help,
            _ => Self::Question,
        }
    }
}

/// Skips the quoted lines that a forge's "quote reply" button puts at the start of a comment.
fn after_quotes(comment: &str) -> &str {
    let mut text = comment.trim_start_matches('\u{feff}').trim_start();
    while text.starts_with('>') {
        text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    text
}

fn after_separator(text: &str) -> &str {
    text.trim_start_matches([':', ',']).trim_start()
}

/// The text after `word`, if `text` starts with it as a whole word. Case is ignored.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    let mut next = rest.strip_prefix('.').unwrap_or(rest).chars();
    let goes_on = next.next().is_some_and(|c| c.is_alphanumeric() || "-_/".contains(c));
    (start.eq_ignore_ascii_case(word) && !goes_on).then_some(rest)
}

/// Whether the comment has one of the `mentions` outside code, quotations and email addresses.
fn has_mention(comment: &str, mentions: &[String]) -> bool {
    let is_left_out = |event: &Event<'_>| {
        matches!(event, Event::Code(_) | Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)))
    };
    let left_out = Parser::new(comment).into_offset_iter().filter(|(it, _)| is_left_out(it));
    let left_out: Vec<_> = left_out.map(|(_, range)| range).collect();
    comment.match_indices('@').any(|(at, _)| {
        mentions.iter().any(|mention| after_word(&comment[at..], mention).is_some())
            && !comment[..at].ends_with(char::is_alphanumeric)
            && !left_out.iter().any(|range| range.contains(&at))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::CommentCommand::{
        Describe, Dismiss, Fix, Help, Pause, Question, Resume, Review, ReviewThorough, Tour,
    };
    use super::*;

    fn parse(comment: &str) -> Option<CommentCommand> {
        let mentions = ["@bot", "@bot[bot]", "@<0A-1>"].map(String::from);
        CommentCommand::parse(comment, &mentions)
    }

    #[test]
    fn commands_are_read_as_people_type_them() {
        for (comment, command) in [
            ("/junior review", Review),
            ("\u{feff}  /Junior\u{a0}Review, please!\r\nI pushed a fix.", Review),
            ("> It divides by zero.\r\n\r\n@bot[bot]: review thorough", ReviewThorough),
            ("@<0a-1> /junior tour", Tour),
            ("/junior dismiss: checked\nby the caller ", Dismiss("checked\nby the caller".into())),
            ("/junior dismiss", Dismiss(String::new())),
            ("@bot fix this", Fix(None)),
            ("/junior fix `3FA9C1`", Fix(Some("3fa9c1".into()))),
            ("/junior describe.", Describe),
            ("/junior pause while I rebase", Pause),
            ("@bot resume", Resume),
            ("/junior", Help),
        ] {
            assert_eq!(parse(comment), Some(command), "{comment}");
        }
    }

    #[test]
    fn a_sentence_that_starts_like_a_command_is_a_question() {
        for comment in [
            "/junior describe how the cache works",
            "/junior review?",
            "@bot resume is broken for large files, no?",
            "@bot dismiss() is called twice",
            "@bot dismissed is never set",
            "Do not ask @bot review",
            "What do you think, @bot.",
            "@bot",
        ] {
            assert_eq!(parse(comment), Some(Question), "{comment}");
        }
    }

    #[test]
    fn other_comments_are_not_for_junior() {
        for comment in [
            "Try /junior review",
            "/juniors review",
            "/junior/src is the folder",
            "`/junior review`",
            "> /junior review\n\nThat did it.",
            "> @bot why?\n\nGood question.",
            "Ask `@bot`, or\n```\n@bot review\n```",
            "Mail ci@bot or @bot-two or @bot.net",
        ] {
            assert_eq!(parse(comment), None, "{comment}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn only_the_start_of_a_comment_can_command(
            text in "(/junior|@bot|review|dismiss|pause|é|\n|\r\n|> |`| |\\PC){0,12}",
        ) {
            parse(&text);
            let later = parse(&format!("So {text}"));
            prop_assert!(matches!(later, None | Some(Question)));
            let quoted = format!("> {}", text.replace('\n', "\n> "));
            prop_assert!(!parse(&quoted).is_some_and(|it| it.needs_write_access()));
        }
    }
}
