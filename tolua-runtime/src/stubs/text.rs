//! Turns doc comments into Markdown that cannot affect what is round it.

/// A doc comment with its paragraphs, lists, emphasis and code. Headings, links, tables and HTML become plain text.
pub(super) fn doc(comment: &str) -> String {
    let comment = comment.replace("\r\n", "\n").replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n");
    let comment = comment.replace('\t', "    ").replace(|it: char| it.is_control() && it != '\n', " ");
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let margin = comment.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let mut lines = comment.lines().map(|line| line.get(margin..).unwrap_or_default().trim_end());

    let mut blocks = Vec::new();
    while let Some(line) = lines.next() {
        blocks.push(match opening_fence(line) {
            Some((fence, language)) => {
                let closes = |line: &str| line.starts_with(fence) && line.chars().all(|it| fence.contains(it));
                let code: Vec<_> = lines.by_ref().take_while(|line| !closes(line.trim_start())).collect();
                code_block(language, &code.join("\n"))
            }
            None => prose(line),
        });
    }
    blocks.join("\n").trim().to_owned()
}

pub(super) fn paragraphs(parts: &[&str]) -> String {
    join_present(parts, "\n\n")
}

pub(super) fn sentences(parts: &[&str]) -> String {
    join_present(parts, " ")
}

fn join_present(parts: &[&str], separator: &str) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

pub(super) fn default_note(default: Option<&str>) -> String {
    match default {
        None => String::new(),
        Some(source) if source.ends_with("Default::default()") => "Defaults to its type's default.".to_owned(),
        Some(source) => format!("Defaults to {}.", code(source)),
    }
}

/// A code span on one line.
pub(super) fn code(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control() || it.is_whitespace(), " ");
    let (ticks, pad) = ("`".repeat(most_ticks(&text) + 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn code_block(language: &str, code: &str) -> String {
    let fence = "`".repeat(most_ticks(code).max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

fn most_ticks(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

/// Splits after the run of `mark` that `text` starts with.
fn split_run(text: &str, mark: char) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(mark).len())
}

/// The fence and the language, if the line opens a code block.
fn opening_fence(line: &str) -> Option<(&str, &str)> {
    let mut runs = ['`', '~'].into_iter().map(|mark| split_run(line.trim_start(), mark));
    let (fence, info) = runs.find(|(fence, info)| fence.len() >= 3 && !info.contains('`'))?;
    Some((fence, info.trim().split(|it: char| !it.is_ascii_alphanumeric()).next().unwrap_or_default()))
}

fn prose(line: &str) -> String {
    let mut rest = line.trim_start();
    let mut escaped = line[..line.len() - rest.len()].to_owned();
    // Such a line would make a heading of the one above.
    if !rest.is_empty() && rest.chars().all(|it| it == '-' || it == '=') {
        escaped.push('\\');
    }
    while let Some(next) = rest.chars().next() {
        let span = code_span(rest);
        if span.is_none() && "\\`<>#[|~".contains(next) {
            escaped.push('\\');
        }
        let (taken, after) = rest.split_at(span.unwrap_or(next.len_utf8()));
        escaped.push_str(taken);
        rest = after;
        // The rest of an unmatched run must not open a shorter span.
        while span.is_none()
            && next == '`'
            && let Some(after) = rest.strip_prefix('`')
        {
            escaped.push_str("\\`");
            rest = after;
        }
    }
    escaped
}

/// The length of the code span that `text` starts with.
fn code_span(text: &str) -> Option<usize> {
    let (opening, mut rest) = Some(split_run(text, '`')).filter(|(ticks, _)| !ticks.is_empty())?;
    loop {
        let (ticks, after) = split_run(&rest[rest.find('`')?..], '`');
        if ticks == opening {
            return Some(text.len() - after.len());
        }
        rest = after;
    }
}
