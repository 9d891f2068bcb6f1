//! Variable declarations and their initialisers.

use crate::lexer::{excerpt, Token};
use crate::module::Parser;
use crate::{limits, Error, Initializer, Number, Relocation, Space, Type, Variable};

impl<'a> Parser<'a> {
    /// A whole statement, which may declare several variables.
    pub fn declaration(&mut self, is_extern: bool, mut keep: impl FnMut(Variable<'a>)) -> Result<(), Error> {
        let shared = self.qualifiers(is_extern)?;
        loop {
            let mut variable = shared.clone();
            self.declarator(&mut variable)?;
            keep(variable);
            if !self.lexer.eat(b',') {
                return self.lexer.expect(b';');
            }
        }
    }

    /// What comes before the name: a variable that [`Self::declarator`] completes.
    pub fn qualifiers(&mut self, is_extern: bool) -> Result<Variable<'a>, Error> {
        let line = self.lexer.line();
        let (mut space, mut ty, mut align) = (None, None, None);
        let (mut lanes, mut is_pointer, mut is_managed) = (1, false, false);
        while let Token::Directive(directive) = self.lexer.peek() {
            match directive {
                "attribute" => {
                    is_managed |= self.attribute()?;
                    continue;
                }
                "align" => {
                    self.lexer.next();
                    let value: u32 = self.lexer.integer()?;
                    if !value.is_power_of_two() {
                        return self.lexer.error(format!("expected a power of two to align to, got {value}"));
                    }
                    // After `.ptr` it describes what is pointed at.
                    if !is_pointer {
                        align = Some(value as usize);
                    }
                    continue;
                }
                // The oldest spelling of a texture reference.
                "tex" => (space, ty) = (Some(Space::Global), Some(Type::TexRef)),
                "ptr" => is_pointer = true,
                "v2" => lanes = 2,
                "v4" => lanes = 4,
                "v8" => lanes = 8,
                _ => match (Space::from_name(directive), Type::from_name(directive)) {
                    (Some(named), _) => space = space.or(Some(named)),
                    (_, Some(named)) => ty = ty.or(Some(named)),
                    _ => return self.lexer.expected("a type"),
                },
            }
            self.lexer.next();
        }
        let Some(space) = space else { return self.lexer.expected("a state space") };
        let Some(ty) = ty else { return self.lexer.expected("a type") };
        let size = ty.size() * lanes;
        Ok(Variable {
            name: "",
            line,
            space,
            ty,
            lanes,
            elements: None,
            size,
            align: align.unwrap_or(size),
            offset: 0,
            count: None,
            is_extern,
            is_managed,
            is_pointer,
            initializer: Initializer::default(),
        })
    }

    /// Skips `.attribute(...)`, and says whether it has `.managed`.
    pub fn attribute(&mut self) -> Result<bool, Error> {
        self.lexer.next();
        self.lexer.expect(b'(')?;
        let (mut depth, mut managed) = (1usize, false);
        while depth > 0 {
            match self.lexer.next() {
                Token::Mark(b'(') => depth += 1,
                Token::Mark(b')') => depth -= 1,
                Token::Directive("managed") => managed = true,
                Token::End => return self.lexer.expected("')'"),
                _ => {}
            }
        }
        Ok(managed)
    }

    /// The name, dimensions and initialiser.
    pub fn declarator(&mut self, variable: &mut Variable<'a>) -> Result<(), Error> {
        variable.name = self.lexer.name()?;
        if self.lexer.eat(b'<') {
            variable.count = Some(self.lexer.integer()?);
            self.lexer.expect(b'>')?;
        }
        let mut dimensions = Vec::new();
        while self.lexer.eat(b'[') {
            let open = dimensions.is_empty() && self.lexer.peek() == Token::Mark(b']');
            dimensions.push(if open { 0usize } else { self.lexer.integer()? });
            self.lexer.expect(b']')?;
            self.check_depth(dimensions.len())?;
        }
        let element = variable.size;
        // What each level of braces spans, outermost first.
        let mut spans = if variable.lanes > 1 { vec![element] } else { Vec::new() };
        for &dimension in dimensions.iter().rev() {
            variable.size = variable.size.saturating_mul(dimension);
            if variable.size > limits::VARIABLE {
                let name = excerpt(variable.name);
                return self.lexer.error(format!("'{name}' takes over {} bytes", limits::VARIABLE));
            }
            spans.insert(0, variable.size);
        }
        if self.lexer.eat(b'=') {
            if variable.ty.is_reference() {
                self.lexer.skip_past(b'}')?;
            } else {
                self.initializer(variable, spans, dimensions.first() == Some(&0))?;
            }
        }
        variable.elements = (!dimensions.is_empty()).then_some(variable.size / element);
        Ok(())
    }

    pub fn check_depth(&self, depth: usize) -> Result<(), Error> {
        if depth > limits::NESTING {
            return self.lexer.error(format!("nested more than {} deep", limits::NESTING));
        }
        Ok(())
    }

    fn initializer(
        &mut self,
        variable: &mut Variable<'a>,
        mut spans: Vec<usize>,
        open: bool,
    ) -> Result<(), Error> {
        if open {
            spans[0] = limits::VARIABLE;
        }
        let end = self.values(variable, &spans, 0)?;
        if open {
            variable.size = end;
        }
        Ok(())
    }

    /// Reads one value or one list, which starts at byte `start`. Returns the end of what it names.
    fn values(&mut self, variable: &mut Variable<'a>, spans: &[usize], start: usize) -> Result<usize, Error> {
        let Some((&span, inner)) = spans.split_first() else { return self.value(variable, start) };
        self.lexer.expect(b'{')?;
        let mut end = start;
        while self.lexer.peek() != Token::Mark(b'}') {
            if end >= start + span {
                return self.lexer.error(format!("too many values for '{}'", excerpt(variable.name)));
            }
            end = match inner.first() {
                Some(row) if self.lexer.peek() == Token::Mark(b'{') => {
                    if !(end - start).is_multiple_of(*row.max(&1)) {
                        return self.lexer.expected("a value");
                    }
                    self.values(variable, inner, end)?;
                    end + row
                }
                _ => self.value(variable, end)?,
            };
            if !self.lexer.eat(b',') {
                break;
            }
        }
        self.lexer.expect(b'}')?;
        Ok(end)
    }

    fn value(&mut self, variable: &mut Variable<'a>, offset: usize) -> Result<usize, Error> {
        let (size, initializer) = (variable.ty.size(), &mut variable.initializer);
        let Some(left) = self.budget.checked_sub(offset + size - initializer.bytes.len()) else {
            return self
                .lexer
                .error(format!("the initialiser of '{}' is too sparse", excerpt(variable.name)));
        };
        self.budget = left;
        initializer.bytes.resize(offset + size, 0);
        let mut mask = None;
        let mut number = self.literal()?;
        // `0xFF00(x)` is the second byte of x.
        if let Some(Number::Integer(bits)) = number {
            if self.lexer.eat(b'(') {
                mask = Some(bits.trailing_zeros() % 64);
                number = self.literal()?;
            }
        }
        let (size_kept, shift) = (size.min(8), mask.unwrap_or(0));
        if let Some(number) = number {
            let bytes = (number.bits(variable.ty) >> shift).to_le_bytes();
            initializer.bytes[offset..][..size_kept].copy_from_slice(&bytes[..size_kept]);
        } else {
            let mut symbol = self.lexer.name()?;
            if symbol == "generic" && self.lexer.eat(b'(') {
                symbol = self.lexer.name()?;
                self.lexer.expect(b')')?;
            }
            let addend = self.lexer.addend()?;
            initializer.relocations.push(Relocation { offset, size: size_kept, symbol, addend, shift });
        }
        if mask.is_some() {
            self.lexer.expect(b')')?;
        }
        Ok(offset + size)
    }

    fn literal(&mut self) -> Result<Option<Number>, Error> {
        match self.lexer.peek() {
            Token::Word(_) => Ok(None),
            _ => self.lexer.number().map(Some),
        }
    }
}
