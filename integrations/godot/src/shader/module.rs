//! The top-level declarations of a translated shader: structs, uniforms, helper functions and functions.

use std::collections::HashSet;

use naga::{
    Function, GlobalVariable, Handle, Module, Scalar, ScalarKind, Type, TypeInner, VectorSize,
    valid::ModuleInfo,
};

use super::{create_unsupported_error, statement::FunctionWriter};

/// The size of an element of the array that holds a uniform block.
const ROW_BYTES: u32 = 16;

/// Collects declarations on first use, so that each follows those that it depends on.
pub struct ModuleWriter<'a> {
    pub module: &'a Module,
    pub info: &'a ModuleInfo,
    declared_names: HashSet<String>,
    source: String,
}

/// A position in a uniform block.
#[derive(Clone)]
pub struct UniformAddress {
    pub block: Handle<GlobalVariable>,
    pub byte_offset: u32,
    /// The terms of the dynamic array indices, in rows, each followed by ` + `.
    pub row_terms: String,
}

impl UniformAddress {
    pub fn add_bytes(&self, byte_count: u32) -> Self {
        Self { byte_offset: self.byte_offset + byte_count, ..self.clone() }
    }

    /// The address of the element `index` of an array here. WGSL aligns such a `stride` to a row.
    pub fn add_index(&self, index: &str, stride: u32) -> Self {
        let row_terms = format!("{}int({index}) * {} + ", self.row_terms, stride / ROW_BYTES);
        Self { row_terms, ..self.clone() }
    }
}

pub fn format_numeric_type(scalar: Scalar, size: Option<VectorSize>) -> Result<String, String> {
    let (name, prefix) = match scalar {
        Scalar::F32 => ("float", ""),
        Scalar::I32 => ("int", "i"),
        Scalar::U32 => ("uint", "u"),
        Scalar::BOOL => ("bool", "b"),
        _ => return Err(create_unsupported_error(scalar)),
    };
    Ok(size.map_or(name.into(), |size| format!("{prefix}vec{}", size as u8)))
}

/// The suffix avoids Godot's keywords and built-in functions.
pub fn format_member_name(member: &naga::StructMember) -> String {
    format!("{}_", member.name.as_deref().unwrap_or_default())
}

impl<'a> ModuleWriter<'a> {
    pub fn new(module: &'a Module, info: &'a ModuleInfo) -> Self {
        Self { module, info, declared_names: HashSet::new(), source: String::new() }
    }

    pub fn into_source(self) -> String {
        self.source
    }

    /// Appends the result of `format_declaration` unless `name` is declared, and returns `name`.
    pub fn declare(
        &mut self,
        name: &str,
        format_declaration: impl FnOnce(&mut Self) -> Result<String, String>,
    ) -> Result<String, String> {
        if self.declared_names.insert(name.into()) {
            let declaration = format_declaration(self)?;
            self.source += &format!("{declaration}\n\n");
        }
        Ok(name.into())
    }

    pub fn declare_function(&mut self, handle: Handle<Function>) -> Result<String, String> {
        let name = self.module.functions[handle].name.as_deref().unwrap_or_default();
        self.declare(name, |writer| FunctionWriter::new(writer, handle).format_function(name))
    }

    /// The name of a type. A struct is declared on its first use.
    pub fn declare_type(&mut self, handle: Handle<Type>) -> Result<String, String> {
        let Type { name, inner } = &self.module.types[handle];
        match inner {
            TypeInner::Struct { members, .. } => {
                self.declare(name.as_deref().unwrap_or_default(), |writer| {
                    let mut text = format!("struct {} {{\n", name.as_deref().unwrap_or_default());
                    for member in members {
                        text += &format!(
                            "\t{} {};\n",
                            writer.declare_type(member.ty)?,
                            format_member_name(member)
                        );
                    }
                    Ok(text + "};")
                })
            }
            _ => {
                let (size, scalar) =
                    inner.vector_size_and_scalar().ok_or_else(|| create_unsupported_error(inner))?;
                format_numeric_type(scalar, size)
            }
        }
    }

    pub fn format_zero_value(&mut self, handle: Handle<Type>) -> Result<String, String> {
        let arguments = match &self.module.types[handle].inner {
            TypeInner::Struct { members, .. } => {
                let values = members.iter().map(|member| self.format_zero_value(member.ty));
                values.collect::<Result<Vec<_>, _>>()?.join(", ")
            }
            inner => match inner.scalar_kind() {
                Some(ScalarKind::Float) => "0.0",
                Some(ScalarKind::Uint) => "0u",
                Some(ScalarKind::Bool) => "false",
                _ => "0",
            }
            .into(),
        };
        Ok(format!("{}({arguments})", self.declare_type(handle)?))
    }

    /// Reads a value of the type `handle` from a uniform block.
    pub fn format_uniform_load(
        &mut self,
        address: &UniformAddress,
        handle: Handle<Type>,
    ) -> Result<String, String> {
        let inner = &self.module.types[handle].inner;
        let TypeInner::Struct { members, .. } = inner else {
            return self.format_numeric_load(address, inner);
        };
        let values = members
            .iter()
            .map(|member| self.format_uniform_load(&address.add_bytes(member.offset), member.ty));
        let arguments = values.collect::<Result<Vec<_>, _>>()?.join(", ");
        Ok(format!("{}({arguments})", self.declare_type(handle)?))
    }

    /// Reads a scalar or a vector from a uniform block. WGSL's alignment keeps it within one row.
    pub fn format_numeric_load(
        &mut self,
        address: &UniformAddress,
        inner: &TypeInner,
    ) -> Result<String, String> {
        let block = &self.module.global_variables[address.block];
        let name = block.name.as_deref().unwrap_or_default();
        let row_count = self.module.types[block.ty].inner.size(self.module.to_ctx()).div_ceil(ROW_BYTES);
        self.declare(name, |_| Ok(format!("uniform highp ivec4 {name}[{row_count}];")))?;

        let (size, scalar) = inner.vector_size_and_scalar().ok_or_else(|| create_unsupported_error(inner))?;
        let first_component = (address.byte_offset % ROW_BYTES / 4) as usize;
        let swizzle = &"xyzw"[first_component..][..size.map_or(1, |size| size as usize)];
        let bits = format!("{name}[{}{}].{swizzle}", address.row_terms, address.byte_offset / ROW_BYTES);
        Ok(match scalar.kind {
            ScalarKind::Float => format!("intBitsToFloat({bits})"),
            _ => format!("{}({bits})", format_numeric_type(scalar, size)?),
        })
    }
}
