"""Sphinx's settings for the site. ``python -m docs.site`` gathers the pages and builds them."""

from workbench._common.version import VERSION

project = html_title = "OOM and LDS workbench"
release = VERSION
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx-mathjax-offline",
    "docs.site.extension",
]

# The notebooks arrive already run, with recordings in place of their labs.
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
myst_enable_extensions = ["attrs_inline", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
# A docstring's "auto" is Python, and must keep its quotes.
smartquotes = False

default_role = "py:obj"
add_module_names = False
autoclass_content = "class"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_param = napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["site/static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
html_favicon = "site/static/icon.svg"
html_copy_source = html_show_copyright = html_show_sphinx = False
# Both styles have the contrast that WCAG asks for.
pygments_style, pygments_dark_style = "a11y-high-contrast-light", "github-dark-high-contrast"
copybutton_exclude = ".linenos, .gp, .go"
html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": {
        **dict.fromkeys(
            ["color-brand-primary", "color-brand-content", "color-brand-visited"], "#00639b"
        ),
        "color-foreground-primary": "#1f2328",
        "color-foreground-muted": "#5a5c63",
        "color-api-name": "#00639b",
    },
    "dark_css_variables": {
        **dict.fromkeys(
            ["color-brand-primary", "color-brand-content", "color-brand-visited"], "#56b4e9"
        ),
        "color-foreground-primary": "#e3e3e3",
        "color-foreground-muted": "#9ca0a5",
        "color-api-name": "#56b4e9",
    },
}
