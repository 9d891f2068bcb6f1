using System.Diagnostics.CodeAnalysis;

namespace Mooring.Cuda;

/// <summary>What an OpenGL image was made as. The values are OpenGL's, so a binding's own enum can be cast to this.</summary>
[SuppressMessage("Design", "CA1008", Justification = "OpenGL has no target 0.")]
public enum OpenGLTarget
{
    /// <summary><c>GL_TEXTURE_2D</c></summary>
    Texture2D = 0x0DE1,

    /// <summary><c>GL_TEXTURE_3D</c></summary>
    Texture3D = 0x806F,

    /// <summary><c>GL_TEXTURE_RECTANGLE</c></summary>
    TextureRectangle = 0x84F5,

    /// <summary><c>GL_TEXTURE_2D_ARRAY</c></summary>
    Texture2DArray = 0x8C1A,

    /// <summary><c>GL_RENDERBUFFER</c></summary>
    Renderbuffer = 0x8D41,
}
