//! Splits text into tokens.

use super::ParseError;
use super::syntax::is_name_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, an opcode, an enumerant or a number.
    Word,
    /// A string, with its quotes.
    Quoted,
    /// `@name`, `%name` and `^name`, with the sigil.
    Global,
    Local,
    Label,
    Punctuation,
    LineEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

/// Tokenizes `source`. A line end is not a token after a comma, or inside round, square or angle
/// brackets.
pub(super) fn tokenize(source: &str) -> Result<Vec<Token<'_>>, ParseError> {
    let bytes = source.as_bytes();
    let mut tokens = Vec::<Token<'_>>::new();
    let mut bracket_depth = 0usize;
    let mut position = source.len() - source.trim_start_matches('\u{feff}').len();
    while position < bytes.len() {
        let offset = position;
        let (kind, end) = match &bytes[position..] {
            [b' ' | b'\t' | b'\r', ..] => (None, position + 1),
            [b'/', b'/', ..] => (None, scan_while(bytes, position, |byte| byte != b'\n')),
            [b'\n', ..] => {
                let is_continuation =
                    bracket_depth > 0 || tokens.last().is_some_and(|last| last.text == ",");
                ((!is_continuation).then_some(Kind::LineEnd), position + 1)
            }
            [b'"', ..] => (Some(Kind::Quoted), find_string_end(source, position)?),
            [b'@', ..] => (Some(Kind::Global), find_name_end(source, position)?),
            [b'%', ..] => (Some(Kind::Local), find_name_end(source, position)?),
            [b'^', ..] => (Some(Kind::Label), find_name_end(source, position)?),
            [b'-', b'>', ..] => (Some(Kind::Punctuation), position + 2),
            &[byte, ..] if byte == b'-' || is_name_byte(byte) => {
                (Some(Kind::Word), find_word_end(bytes, position))
            }
            &[byte, ..] if b"()[]<>{},:=|".contains(&byte) => {
                bracket_depth += usize::from(b"([<".contains(&byte));
                bracket_depth = bracket_depth.saturating_sub(usize::from(b")]>".contains(&byte)));
                (Some(Kind::Punctuation), position + 1)
            }
            _ => {
                let character = source[position..].chars().next().unwrap_or_default();
                return Err(ParseError::from_offset(
                    source,
                    position,
                    format!("unexpected character {character:?}"),
                ));
            }
        };
        tokens.extend(kind.map(|kind| Token {
            kind,
            text: &source[offset..end],
            offset,
        }));
        position = end;
    }
    tokens.push(Token {
        kind: Kind::End,
        text: "",
        offset: source.len(),
    });
    Ok(tokens)
}

/// The offset of the first byte from `start` on that `accept` rejects.
fn scan_while(bytes: &[u8], start: usize, accept: impl Fn(u8) -> bool) -> usize {
    start
        + bytes[start..]
            .iter()
            .take_while(|&&byte| accept(byte))
            .count()
}

fn find_word_end(bytes: &[u8], start: usize) -> usize {
    let end = scan_while(bytes, start + 1, is_name_byte);
    let is_exponent = matches!(
        (bytes[start], &bytes[end - 1..]),
        (b'-' | b'0'..=b'9', [b'e' | b'E', b'-' | b'+', ..])
    );
    if is_exponent {
        scan_while(bytes, end + 1, is_name_byte)
    } else {
        end
    }
}

fn find_string_end(source: &str, start: usize) -> Result<usize, ParseError> {
    let mut position = start + 1;
    loop {
        match source.as_bytes().get(position) {
            Some(b'"') => return Ok(position + 1),
            Some(b'\\') => position += 2,
            Some(b'\n') | None => {
                return Err(ParseError::from_offset(
                    source,
                    start,
                    "the string has no closing quote".into(),
                ));
            }
            Some(_) => position += 1,
        }
    }
}

fn find_name_end(source: &str, sigil: usize) -> Result<usize, ParseError> {
    let bytes = source.as_bytes();
    let start = sigil + 1;
    let end = if bytes.get(start) == Some(&b'"') {
        find_string_end(source, start)?
    } else {
        scan_while(bytes, start, is_name_byte)
    };
    if end == start {
        return Err(ParseError::from_offset(
            source,
            sigil,
            format!("a name must follow `{}`", &source[sigil..start]),
        ));
    }
    Ok(if bytes.get(end) == Some(&b'#') {
        scan_while(bytes, end + 1, |byte| byte.is_ascii_digit())
    } else {
        end
    })
}

/// The bytes of the string literal `quoted`, or `None` if it has an invalid escape sequence.
pub(super) fn unescape_string(quoted: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut remaining = quoted.bytes().skip(1);
    loop {
        let byte = match remaining.next()? {
            b'"' => return Some(bytes),
            b'\\' => match remaining.next()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'x' => {
                    (char::from(remaining.next()?).to_digit(16)? * 16
                        + char::from(remaining.next()?).to_digit(16)?) as u8
                }
                byte @ (b'"' | b'\\') => byte,
                _ => return None,
            },
            byte => byte,
        };
        // A NUL byte would terminate the string in SPIR-V.
        if byte == 0 {
            return None;
        }
        bytes.push(byte);
    }
}

/// The inverse of [`unescape_string`].
pub(super) fn escape_string(bytes: &[u8]) -> String {
    let mut quoted = String::from('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\'' => quoted.push(character),
                _ if character.is_ascii() || character.is_control() => {
                    quoted.extend(
                        character
                            .encode_utf8(&mut [0; 4])
                            .as_bytes()
                            .escape_ascii()
                            .map(char::from),
                    );
                }
                _ => quoted.push(character),
            }
        }
        quoted.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    quoted + "\""
}
