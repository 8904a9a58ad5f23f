//! The token cursor, and the construction of syntax errors.

use super::{ParseError, Parser, Result};
use crate::text::lex::{Kind, Token, unescape_string};

impl<'a> Parser<'a> {
    pub(super) fn peek_token(&self) -> Token<'a> {
        self.tokens[self.position]
    }

    /// The text of the token after the next.
    pub(super) fn peek_second_text(&self) -> &'a str {
        self.tokens
            .get(self.position + 1)
            .map_or("", |token| token.text)
    }

    pub(super) fn next_token(&mut self) -> Token<'a> {
        let token = self.peek_token();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    pub(super) fn accept_token(&mut self, text: &str) -> bool {
        let is_match = self.peek_token().text == text;
        self.position += usize::from(is_match);
        is_match
    }

    pub(super) fn expect_token(&mut self, text: &str) -> Result {
        if self.accept_token(text) {
            Ok(())
        } else {
            self.report_expected(self.peek_token(), &format!("`{text}`"))
        }
    }

    pub(super) fn expect_kind(&mut self, kind: Kind, expected: &str) -> Result<Token<'a>> {
        let token = self.next_token();
        if token.kind == kind {
            Ok(token)
        } else {
            self.report_expected(token, expected)
        }
    }

    pub(super) fn skip_until(&mut self, should_stop: impl Fn(Token<'_>) -> bool) {
        while self.peek_token().kind != Kind::End && !should_stop(self.peek_token()) {
            self.position += 1;
        }
    }

    pub(super) fn skip_line_ends(&mut self) {
        self.skip_until(|token| token.kind != Kind::LineEnd);
    }

    pub(super) fn expect_line_end(&mut self) -> Result {
        if !matches!(self.peek_token().kind, Kind::LineEnd | Kind::End) {
            return self.report_expected(self.peek_token(), "the end of the line");
        }
        self.skip_line_ends();
        Ok(())
    }

    /// Parses comma-separated items, up to and including the token `closing_delimiter`.
    pub(super) fn parse_list(
        &mut self,
        closing_delimiter: &str,
        mut parse_item: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        self.skip_line_ends();
        while !self.accept_token(closing_delimiter) {
            parse_item(self)?;
            self.skip_line_ends();
            if self.peek_token().text != closing_delimiter && !self.accept_token(",") {
                return self
                    .report_expected(self.peek_token(), &format!("`,` or `{closing_delimiter}`"));
            }
        }
        Ok(())
    }

    pub(super) fn report_error<T>(&self, token: Token<'_>, message: String) -> Result<T> {
        Err(ParseError::from_offset(self.source, token.offset, message))
    }

    pub(super) fn report_expected<T>(&self, token: Token<'_>, expected: &str) -> Result<T> {
        let actual = match token.kind {
            Kind::LineEnd => "the end of the line".into(),
            Kind::End => "the end of the text".into(),
            _ => format!("`{}`", token.text),
        };
        self.report_error(token, format!("expected {expected}, found {actual}"))
    }

    pub(super) fn require_some<T>(
        &self,
        value: Option<T>,
        token: Token<'_>,
        expected: &str,
    ) -> Result<T> {
        value.map_or_else(|| self.report_expected(token, expected), Ok)
    }

    /// The name that a string, a word or an identifier encodes. A numeric identifier has none.
    pub(super) fn decode_name(&self, token: Token<'_>) -> Result<Option<Vec<u8>>> {
        let text = &token.text[usize::from(matches!(
            token.kind,
            Kind::Global | Kind::Local | Kind::Label
        ))..];
        if text.starts_with('"') {
            let expected = r#"a string without NUL bytes whose escapes are \n, \r, \t, \", \\ or \x and two digits"#;
            return self
                .require_some(unescape_string(text), token, expected)
                .map(Some);
        }
        let base_name = text.split('#').next().unwrap_or(text);
        Ok((!base_name.bytes().all(|byte| byte.is_ascii_digit())).then(|| base_name.into()))
    }

    /// Parses a 32-bit literal.
    pub(super) fn parse_literal_word(&mut self) -> Result<u32> {
        let token = self.next_token();
        let word = parse_integer(token.text)
            .filter(|value| (i32::MIN.into()..=u32::MAX.into()).contains(value));
        self.require_some(word, token, "a 32-bit integer")
            .map(|word| word as u32)
    }
}

/// A decimal or hexadecimal integer.
pub(super) fn parse_integer(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse().ok(),
    }
}
