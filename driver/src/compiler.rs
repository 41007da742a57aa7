//! The compiler and the caches shared between compiles.

use std::fmt;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hlslc_preprocess::{IncludedFile, LexedFile};
use hlslc_support::{Map, SourceText, limits};

use crate::frontend::FrontendResult;
use crate::include::LoadError;
use crate::output_cache::{OutputCache, compute_output_key};
use crate::pruning::Pruner;
use crate::{Disk, Error, ErrorKind, Files, Options, Output, float_mode, pipeline, stack};

/// The lexed-file cache is cleared when its total source size exceeds this number of bytes.
const MAX_CACHE_BYTES: usize = 256 << 20;

/// The main source file of a compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) contents: Option<Vec<u8>>,
}

impl Source {
    /// Creates a source that the compiler reads from `path`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { name: path.into().to_string_lossy().into_owned(), contents: None }
    }

    /// Creates an in-memory source. `name` appears in diagnostics, and includes are resolved relative to it.
    pub fn text(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), contents: Some(contents.into()) }
    }
}

/// An HLSL compiler. It can be shared between threads, and re-lexes a file only when its contents have changed.
pub struct Compiler {
    files: Box<dyn Files + Send>,
    cache: Mutex<LexerCache>,
    pruner: Pruner,
}

#[derive(Default)]
struct LexerCache {
    lexed: Map<Arc<str>, Arc<LexedFile>>,
    total_bytes: usize,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Compiler {
    /// Creates a compiler that reads from the file system.
    pub fn new() -> Self {
        Self::with_files(Disk::default())
    }

    /// Creates a compiler that reads sources and includes only through `files`.
    pub fn with_files(files: impl Files + Send + 'static) -> Self {
        Self { files: Box::new(files), cache: Mutex::default(), pruner: Pruner::default() }
    }

    /// Compiles one entry point or library. Every file is re-read, so modifications are always detected.
    pub fn compile(&self, source: Source, options: &Options) -> Result<Output, Error> {
        self.session().compile(source, options)
    }

    /// Compiles `source` once per element of `options`, e.g. per entry point and target. See [`Session::compile_all`].
    pub fn compile_all(&self, source: Source, options: &[Options]) -> Vec<Result<Output, Error>> {
        self.session().compile_all(source, options)
    }

    /// Creates a session, during which files are assumed not to change.
    pub fn session(&self) -> Session<'_> {
        self.session_with_files(&*self.files)
    }

    /// Creates a session that reads through `files` instead of the compiler's file provider.
    pub fn session_with_files<'a>(&'a self, files: &'a dyn Files) -> Session<'a> {
        Session {
            compiler: self,
            output_cache: OutputCache::default(),
            files,
            loaded: Mutex::default(),
            directory_listings: Mutex::default(),
        }
    }
}

/// The loaded file, `None` if it does not exist, or an error if it cannot be read.
type LoadResult = Result<Option<IncludedFile>, LoadError>;

/// A group of compiles, on any number of threads, that share a file cache so that each file is read once.
pub struct Session<'a> {
    compiler: &'a Compiler,
    pub(crate) output_cache: OutputCache,
    pub(crate) files: &'a dyn Files,
    loaded: Mutex<Map<String, Arc<OnceLock<LoadResult>>>>,
    directory_listings: Mutex<Map<String, Arc<[String]>>>,
}

impl Session<'_> {
    /// Compiles one entry point or library.
    pub fn compile(&self, source: Source, options: &Options) -> Result<Output, Error> {
        self.create_batch().compile(&source, options)
    }

    /// Compiles `source` once per element of `options`, using a single [`Batch`].
    pub fn compile_all(&self, source: Source, options: &[Options]) -> Vec<Result<Output, Error>> {
        let mut batch = self.create_batch();
        let mut order: Vec<_> = options.iter().enumerate().collect();
        order.sort_by_key(|(_, options)| (options.target, &options.defines));
        let mut results: Vec<_> =
            order.into_iter().map(|(index, options)| (index, batch.compile(&source, options))).collect();
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// Creates a [`Batch`] for consecutive compiles on the current thread.
    pub fn create_batch(&self) -> Batch<'_> {
        Batch { session: self, frontend: None }
    }

    pub(crate) fn get_pruner(&self) -> &Pruner {
        &self.compiler.pruner
    }

    pub(crate) fn load_file(&self, path: &str) -> LoadResult {
        let mut loaded = lock_ignoring_poison(&self.loaded);
        let slot = loaded.get(path).cloned().unwrap_or_else(|| loaded.entry(path.to_owned()).or_default().clone());
        drop(loaded);
        let read = || match self.files.read_identified(Path::new(path)) {
            Ok((bytes, identity)) => self.lex_file(path, bytes, identity).map(Some),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::IsADirectory => Ok(None),
                _ => Err(LoadError::Unreadable { path: path.to_owned(), error: Arc::new(error) }),
            },
        };
        slot.get_or_init(read).clone()
    }

    /// Returns the sorted entry names of `directory`.
    pub(crate) fn list_directory(&self, directory: &str) -> Arc<[String]> {
        let read = || {
            let names = self.files.list(Path::new(directory)).into_iter();
            let mut names: Vec<_> = names.filter_map(|name| name.into_string().ok()).collect();
            names.sort();
            names.into()
        };
        lock_ignoring_poison(&self.directory_listings).entry(directory.to_owned()).or_insert_with(read).clone()
    }

    pub(crate) fn lex_file(&self, name: &str, bytes: Vec<u8>, identity: u64) -> Result<IncludedFile, LoadError> {
        if bytes.len() > limits::MAX_FILE_BYTES {
            return Err(LoadError::TooLarge { path: name.to_owned() });
        }
        let text = SourceText::from_bytes(bytes);
        let name: Arc<str> = name.into();
        let cached = lock_ignoring_poison(&self.compiler.cache).lexed.get(&name).cloned();
        let lexed = cached.filter(|cached| cached.text.original() == text.original()).unwrap_or_else(|| {
            let lexed = Arc::new(LexedFile::new(text));
            let mut cache = lock_ignoring_poison(&self.compiler.cache);
            if cache.total_bytes > MAX_CACHE_BYTES {
                *cache = LexerCache::default();
            }
            cache.total_bytes += lexed.text.original().len();
            cache.lexed.insert(name.clone(), lexed.clone());
            lexed
        });
        Ok(IncludedFile { name, identity, lexed })
    }
}

/// A sequence of compiles on one thread. Common headers are processed faster, and a compile reuses the previous parse
/// if no macro that the source reads has changed, as when only the entry point differs.
pub struct Batch<'a> {
    session: &'a Session<'a>,
    /// Set to `None` during a compile, so that a panic cannot leave partially updated state.
    frontend: Option<FrontendResult>,
}

impl Batch<'_> {
    /// Compiles one entry point or library.
    pub fn compile(&mut self, source: &Source, options: &Options) -> Result<Output, Error> {
        let compile = || {
            let options = &*options.resolve()?;
            let mut timer = pipeline::PhaseTimer::new(options);
            let mut frontend = match self.frontend.take() {
                Some(frontend) if frontend.is_reusable_for(source, options) => frontend,
                previous => FrontendResult::new(self.session, source, options, previous, true, &mut timer)?,
            };
            let mut result = pipeline::compile_program(&frontend, options, timer);
            // An error can suggest a similar name, so it is reported from the complete source.
            if result.is_err() && frontend.is_pruned() {
                let mut timer = pipeline::PhaseTimer::new(options);
                frontend = FrontendResult::new(self.session, source, options, Some(frontend), false, &mut timer)?;
                result = pipeline::compile_program(&frontend, options, timer);
            }
            if let Ok(output) = &result
                && frontend.cached_output.is_none()
                && let Some(hash) = frontend.declarations_hash
                && let Some(key) = compute_output_key(hash, &frontend.unit, options)
            {
                self.session.output_cache.insert_output(key, output);
            }
            self.frontend = Some(frontend);
            result
        };
        run_guarded(compile)
    }
}

/// Runs `operation` on a large stack and in the default floating-point mode. A panic becomes an internal error.
pub(crate) fn run_guarded<T>(operation: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let operation = || float_mode::run_in_default_mode(operation);
    stack::run_on_large_stack(|| catch_unwind(AssertUnwindSafe(operation))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown panic payload");
        Err(Error::with_kind(ErrorKind::Internal, format!("internal compiler error: {text}")))
    })
}

impl fmt::Debug for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Compiler").finish_non_exhaustive()
    }
}

impl fmt::Debug for Session<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Session").finish_non_exhaustive()
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Batch").finish_non_exhaustive()
    }
}

/// Locks `mutex`, ignoring poisoning: the caches contain only complete entries, so a panic cannot corrupt them.
pub(crate) fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
